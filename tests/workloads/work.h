/* Work that takes a given CPU time, in the caller's own code, however busy the machine is. */
#pragma once

#include <time.h>

static inline long thread_cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void work(long cpu_ms)
{
	for (long end = thread_cpu_ms() + cpu_ms; thread_cpu_ms() < end;) {
		for (volatile int i = 0; i < 200000; i++)
			;
	}
}
