/*
 * Branches whose odds are known, for checking what a compiler makes of a profile. Runs for as many
 * iterations as its argument says.
 */
#include <stdlib.h>

#define OUT_OF_LINE __attribute__((noinline))

static volatile unsigned long sink;

int decide(unsigned long i);
int decide_inlined(unsigned long i);
void call_through(void (*callee)(void));

static OUT_OF_LINE void often(void)
{
	sink += 1;
}

static OUT_OF_LINE void seldom(void)
{
	sink ^= 2;
}

/* 90 to 10 */
OUT_OF_LINE int decide(unsigned long i)
{
	if (i % 10) {
		often();
		sink += 3;
	} else {
		seldom();
		sink *= 5;
	}
	return (int)sink;
}

/* 80 to 20 */
static inline __attribute__((always_inline)) void choose(unsigned long i)
{
	if (i % 5) {
		often();
		sink += 7;
	} else {
		seldom();
		sink *= 9;
	}
}

OUT_OF_LINE int decide_inlined(unsigned long i)
{
	sink += i;
	choose(i);
	return (int)sink;
}

static void usual_target(void)
{
	sink += 11;
}

static void rare_target(void)
{
	sink *= 13;
}

OUT_OF_LINE void call_through(void (*callee)(void))
{
	sink += 1;
	callee();
	sink += 2;
}

int main(int argc, char **argv)
{
	unsigned long iterations = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;

	for (unsigned long i = 0; i < iterations; i++) {
		decide(i);
		decide_inlined(i);
		call_through(i % 20 ? usual_target : rare_target);
	}
	return 0;
}
