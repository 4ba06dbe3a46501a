#include "record/sample/interrupt_cost.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "base/clock.h"

#define GAPS 31
#define LONGEST_SPIN_NS (8 * NS_PER_MS)
#define SHORTEST_GAP_NS 500
#define ASSUMED_COST_NS (5 * NS_PER_US)

static int compare_gaps(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* A thread that does nothing but read the clock sees each interrupt as a gap. */
uint64_t interrupt_cost_ns(int event_fd)
{
	uint64_t gaps[GAPS];
	size_t count = 0;

	ioctl(event_fd, PERF_EVENT_IOC_ENABLE, 0);

	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	uint64_t shortest_step = UINT64_MAX / 8;

	for (uint64_t last = start; count < GAPS && last - start < LONGEST_SPIN_NS;) {
		uint64_t step = clock_ns(CLOCK_MONOTONIC) - last;

		shortest_step = MIN(shortest_step, step);
		if (step > MAX(SHORTEST_GAP_NS, 4 * shortest_step))
			gaps[count++] = step;
		last += step;
	}
	ioctl(event_fd, PERF_EVENT_IOC_DISABLE, 0);

	if (count < GAPS / 2)
		return ASSUMED_COST_NS;
	qsort(gaps, count, sizeof(*gaps), compare_gaps);
	return gaps[count / 2];
}
