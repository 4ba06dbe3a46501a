/*
 * Branches whose odds are known, where a profile of lines cannot tell them. It is both C and C++,
 * and runs for as many iterations as its argument says.
 */
#include <stdlib.h>

#include "sides.h"

SIDES(plain)
SIDES(first)
SIDES(second)
SIDES(early)
SIDES(late)
SIDES(target)

/* 90 to 10 */
static OUT_OF_LINE void decide(unsigned long i)
{
	sink += 2;
	if (i % 10)
		plain_yes();
	else
		plain_no();
	sink += 3;
}

/* 75 to 25, and then 20 to 80, all at one line and column. */
#define DECIDE_TWICE(i)               \
	do {                          \
		if ((i) % 4)          \
			first_yes();  \
		else                  \
			first_no();   \
		if ((i) % 5 == 2)     \
			second_yes(); \
		else                  \
			second_no();  \
	} while (0)

static OUT_OF_LINE void in_macro(unsigned long i)
{
	DECIDE_TWICE(i);
	sink += 5;
}

/* 80 to 20. GCC inlines it before it applies the counts. */
static inline __attribute__((always_inline)) void inlined_early(unsigned long i)
{
	if (i % 5)
		early_yes();
	else
		early_no();
}

/* 70 to 30. It is too large for that, but has only one caller. */
static void inlined_late(unsigned long i)
{
	sink = sink * 3 + i;
	sink = sink * 5 + i;
	if (i % 10 < 7)
		late_yes();
	else
		late_no();
	sink = sink * 7 + i;
	sink = sink * 9 + i;
}

#ifdef __cplusplus
SIDES(lambda)

/* 60 to 40 */
static OUT_OF_LINE void with_lambda(unsigned long i)
{
	auto choose = [i](unsigned long limit) { i % 5 < limit ? lambda_yes() : lambda_no(); };

	choose(3);
	sink += 7;
}
#endif

static void usual_target(void)
{
	target_yes();
}

static OUT_OF_LINE void call_through(void (*callee)(void))
{
	callee();
	sink += 2;
}

int main(int argc, char **argv)
{
	unsigned long iterations = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;

	for (unsigned long i = 0; i < iterations; i++) {
		decide(i);
		in_macro(i);
		inlined_early(i);
		inlined_late(i);
#ifdef __cplusplus
		with_lambda(i);
#endif
		call_through(i % 20 ? usual_target : target_no);
		far(i);
	}
	return 0;
}
