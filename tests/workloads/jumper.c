/* Leaves half of its rounds by longjmp(), so calls and returns do not balance even in exact counts.
 */
#include <setjmp.h>

#define OUT_OF_LINE __attribute__((noinline))

static jmp_buf start_of_round;
static volatile unsigned long sink;

static OUT_OF_LINE void check(unsigned long round)
{
	if (round * 0x9e3779b97f4a7c15 >> 63)
		longjmp(start_of_round, 1);
	sink += 1;
}

static OUT_OF_LINE void work(unsigned long round)
{
	check(round);
	for (int i = 0; i < 4; i++)
		sink += 2;
}

static OUT_OF_LINE void attempt(unsigned long round)
{
	if (setjmp(start_of_round))
		sink += 3;
	else
		work(round);
	sink += 4;
}

int main(void)
{
	for (unsigned long round = 0;; round++)
		attempt(round);
}
