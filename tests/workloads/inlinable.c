/*
 * Work that only a profile makes cheap: a hot function that is too large to inline blindly, and a
 * call through a pointer that nearly always has one target. Runs for as many iterations as its
 * argument says.
 */
#include <stdlib.h>

#define STIR(n) (sink = sink * (n) + 1, sink ^= sink >> (n))
#define STIR_WELL(n) (STIR(n), STIR((n) + 1), STIR((n) + 2))

static volatile unsigned long sink;

unsigned long transform(unsigned long value, unsigned int steps);

/* Once it is inlined, the tests of `steps` fold away. */
unsigned long transform(unsigned long value, unsigned int steps)
{
	if (steps & 1)
		STIR_WELL(3);
	if (steps & 2)
		STIR_WELL(7);
	if (steps & 4)
		STIR_WELL(11);
	if (steps & 8)
		STIR_WELL(15);
	if (steps & 16)
		value ^= sink;
	return value * 3 + steps;
}

static unsigned long usual(unsigned long value)
{
	return transform(value, 16) + transform(value + 1, 0);
}

static unsigned long rare(unsigned long value)
{
	return transform(value, (unsigned int)sink);
}

static unsigned long (*volatile handlers[])(unsigned long) = { usual, rare };

static __attribute__((noinline)) unsigned long serve(unsigned long request)
{
	unsigned long answer = handlers[request % 64 == 0](request);

	return transform(answer, 16) + 1;
}

int main(int argc, char **argv)
{
	unsigned long iterations = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;

	for (unsigned long i = 0; i < iterations; i++)
		sink = serve(i);
	return 0;
}
