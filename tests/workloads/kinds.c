/* Every kind of C function; see kinds.cc. */
#include <stdarg.h>

#define APART __attribute__((noinline))

volatile unsigned sink, turn;
static volatile int last_hit;

APART __attribute__((weak)) void hit(int kind)
{
	last_hit = kind;
}

APART void plain(unsigned x)
{
	if (turn % 5)
		hit(1); // plain
	sink = x;
}

APART static void specialized(unsigned x, const unsigned *step, int unused)
{
	if (turn % 5)
		hit(2); // specialized
	sink = *step;
}

static inline void inlined(unsigned x)
{
	if (turn % 5)
		hit(3); // inlined
	sink = x;
}

APART void renamed(unsigned x) __asm__("by_another_name");

void renamed(unsigned x)
{
	if (turn % 5)
		hit(4); // asm-label
	sink = x;
}

APART void aliased(unsigned x)
{
	if (turn % 5)
		hit(5); // alias
	sink = x;
}

void alias(unsigned x) __attribute__((alias("aliased")));

__attribute__((target_clones("sse4.2", "default"))) void cloned(unsigned x)
{
	if (turn % 5)
		hit(6); // target-clones
	sink = x;
}

APART void parallel(unsigned x)
{
	sink = x;
#pragma omp parallel firstprivate(x)
	{
		if (turn % 5)
			hit(7); // openmp
		sink = x;
	}
#pragma omp parallel firstprivate(x)
	{
		sink = x;
		if (turn % 5)
			hit(8); // second-openmp
		sink = x;
	}
}

APART void nesting(unsigned x)
{
#ifndef __clang__
	APART void nested(void)
	{
		if (turn % 5)
			hit(9); // nested
		sink = x;
	}

	nested();
#endif
}

void run_c_kinds(unsigned x)
{
	plain(x);
	specialized(x, &x, 1);
	inlined(x);
	renamed(x);
	alias(x);
	cloned(x);
	parallel(x);
	nesting(x);
}

/* In place of each compiler's library for OpenMP, these run a region on the thread that is traced.
 */
__attribute__((weak)) void GOMP_parallel(void (*region)(void *), void *data, unsigned threads,
					 unsigned flags)
{
	region(data);
}

__attribute__((weak)) void fork_call(void *place, int count, void (*region)(int *, int *, long),
				     ...) __asm__("__kmpc_fork_call");

void fork_call(void *place, int count, void (*region)(int *, int *, long), ...)
{
	int thread = 0;
	va_list arguments;

	va_start(arguments, region);
	region(&thread, &thread, va_arg(arguments, long));
	va_end(arguments);
}
