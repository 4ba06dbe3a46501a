/* Clocks, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

/* Wide enough for any time that a file may claim. */
static inline __int128 timespec_ns(struct timespec time)
{
	return (__int128)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (uint64_t)timespec_ns(now);
}

static inline uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline int64_t unix_now_ns(void)
{
	return (int64_t)clock_ns(CLOCK_REALTIME);
}

static inline double in_seconds(uint64_t ns)
{
	return (double)ns / NS_PER_SECOND;
}
