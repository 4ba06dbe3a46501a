/* How often the sampling events tick. */
#pragma once

#include <math.h>
#include <stdint.h>

/* Taken branches, in ordinary code. */
#define GUESSED_EVENTS_PER_NS 0.3

/* Each period is a stratum to store, so a stretched one is rounded to a few steps. */
#define STRETCHES_PER_DOUBLING 4

struct pace {
	uint64_t period; /* in nanoseconds or hardware events */
	/* The events are enabled for one part in this many of the time; 1 is always. */
	uint32_t thinning;
};

/* What one sample stands for, if the kernel takes all that are due. */
static inline uint64_t pace_mean_period(struct pace pace)
{
	return pace.period * pace.thinning;
}

/* And if `stretch` times as many were due as it took. That is below 1 if a window stayed open. */
static inline uint64_t pace_stretched_period(struct pace pace, double stretch)
{
	double steps = round(log2(stretch) * STRETCHES_PER_DOUBLING);
	double period = (double)pace_mean_period(pace) * exp2(steps / STRETCHES_PER_DOUBLING);

	return steps ? (uint64_t)fmin(fmax(period, (double)pace.period), 0x1p62)
		     : pace_mean_period(pace);
}
