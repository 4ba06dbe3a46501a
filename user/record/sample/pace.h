/* How often the sampling events tick. */
#pragma once

#include <stdint.h>

struct pace {
	uint64_t period; /* in nanoseconds or hardware events */
	/* The events are enabled for one part in this many of the time; 1 is always. */
	uint32_t thinning;
};

/* What one sample stands for. */
static inline uint64_t pace_mean_period(struct pace pace)
{
	return pace.period * pace.thinning;
}
