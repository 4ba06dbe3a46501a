/*
 * Usage: aarch64_corners ROUNDS
 *
 * What sets A64 apart, in one loop: signed return addresses, tagged pointers, atomics, exclusive
 * pairs, the thread pointer and the clock. Each of them decides a branch. Build it with
 * -mbranch-protection=standard and -march=armv8.2-a.
 */
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

static volatile unsigned long odd, even;
static __thread volatile unsigned long own;
static unsigned long shared;
static _Alignas(16) unsigned long pair[2];
static char text[2][1024];
static jmp_buf way_back;

NOINLINE static void count_odd(void)
{
	odd++;
}

NOINLINE static void decide(unsigned long number)
{
	if (number % 2)
		count_odd();
	even++;
}

NOINLINE static void descend(unsigned long levels)
{
	if (!levels)
		longjmp(way_back, 1);
	if (levels < 8)
		descend(levels - 1);
	decide((uintptr_t)__builtin_return_address(0) / 4);
}

/* A store through one tag is seen through another. */
static void use_tags(unsigned long round)
{
	*(volatile char *)((uintptr_t)text[0] | round << 56) = (char)round;
	decide(*(volatile char *)((uintptr_t)text[0] | 0xa5UL << 56));
}

static void use_exclusives(void)
{
	unsigned long first, second, failed;

	__asm__ volatile("1: ldaxp %0, %1, %3; add %0, %0, #3; stlxp %w2, %1, %0, %3; cbnz %w2, 1b"
			 : "=&r"(first), "=&r"(second), "=&r"(failed), "+Q"(pair));
	decide(first);
	__asm__ volatile("1: ldxr %0, %2; add %0, %0, #1; stxr %w1, %0, %2; cbnz %w1, 1b"
			 : "=&r"(first), "=&r"(failed), "+Q"(shared));
	decide(first);
}

static void use_atomics(unsigned long round)
{
	unsigned long expected = __atomic_add_fetch(&shared, round, __ATOMIC_SEQ_CST) + round % 2;

	decide(__atomic_compare_exchange_n(&shared, &expected, round, 0, __ATOMIC_ACQ_REL,
					   __ATOMIC_ACQUIRE));
	decide(__atomic_exchange_n(&shared, round / 2, __ATOMIC_RELAXED));
}

static void use_strings(unsigned long round)
{
	size_t size = round * 37 % (round % 8 ? 70 : sizeof(text[0]));

	memset(text[1], 'a', size);
	text[1][size] = 0;
	memcpy(text[0], text[1], size + 1);
	decide(strlen(text[0]));
	memset(text[0], 0, size);
	decide(text[0][size / 2]);
}

int main(int argc, char **argv)
{
	struct timespec now;

	for (volatile long round = argc > 1 ? strtol(argv[1], NULL, 10) : 0; round > 0; round--) {
		if (!setjmp(way_back))
			descend(round % 10);
		use_tags(round);
		use_exclusives();
		use_atomics(round);
		use_strings(round);
		decide(own += round);
		clock_gettime(CLOCK_MONOTONIC, &now);
		decide(now.tv_nsec);
	}
	return 0;
}
