/* The second unit of near.c, which may also be a shared library. */
#include "sides.h"

SIDES(far)
SIDES(namesake)

/* 10 to 90 */
static OUT_OF_LINE void decide(unsigned long i)
{
	if (i % 10 == 3)
		namesake_yes();
	else
		namesake_no();
	sink += 3;
}

/* 30 to 70. LTO inlines it into main. */
void far(unsigned long i)
{
	decide(i);
	if (i % 10 > 6)
		far_yes();
	else
		far_no();
	sink += 5;
}
