/* A program whose source the tests edit, at the marks, to make its profile stale. */
#include <stdlib.h>

static volatile long sink;

__attribute__((noinline)) static void store(long value)
{
	sink += value;
}

static inline long scramble(long value)
{
	value *= 31;
	return value ^ (value >> 7);
}

__attribute__((noinline)) static void steady(long value)
{
	if (value % 3)
		sink ^= value;
}

__attribute__((noinline)) static void work(long value)
{
	/* top */
	sink += 1;
	store(value);
	sink += 2;
	sink += scramble(value);
	sink += 3;
	/* middle */
	sink += 4;
	steady(value);
	sink += 5;
	store(sink);
	sink += 6;
}

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 1; left; left--)
		work(left);
	return 0;
}
