/*
 * Functions whose profiles GCC 11 and 12 would misread or lose. Runs for as many iterations as its
 * argument says.
 */
#include <stdlib.h>

static volatile unsigned long sink;

void on_one_line(unsigned long i);
void caller(unsigned long i);

static __attribute__((noinline)) void complain(void)
{
	sink = 0;
}

#define CHECK(condition)                       \
	if (__builtin_expect(!(condition), 0)) \
	complain()

/* The check never fails. */
__attribute__((noinline)) void on_one_line(unsigned long i)
{
	CHECK(i != ~0UL);
	sink += i;
}

/* 75 to 25. It is inlined into its one caller, unless the build says otherwise. */
#ifdef KEEP_APART
__attribute__((noinline))
#endif
static void
callee(unsigned long i)
{
	sink += i;
	if (i % 4) {
		sink += 7;
		sink ^= i;
	} else {
		complain();
		sink *= 9;
	}
	sink -= 3;
}

__attribute__((noinline)) void caller(unsigned long i)
{
	sink += 1;
	callee(i);
}

int main(int argc, char **argv)
{
	unsigned long iterations = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;

	for (unsigned long i = 0; i < iterations; i++) {
		on_one_line(i);
		caller(i);
	}
	return 0;
}
