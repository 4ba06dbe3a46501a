/* Running the calling thread on certain CPUs, until the end of a scope. */
#pragma once

#include <sched.h>
#include <stdbool.h>

struct visit {
	bool has_begun;
	cpu_set_t home;
};

/* False if none of them is online and in our cpuset. */
static inline bool visit_begin(struct visit *visit, const cpu_set_t *cpus)
{
	return visit->has_begun = !sched_getaffinity(0, sizeof(visit->home), &visit->home) &&
				  !sched_setaffinity(0, sizeof(*cpus), cpus);
}

static inline void visit_end(const struct visit *visit)
{
	if (visit->has_begun)
		sched_setaffinity(0, sizeof(visit->home), &visit->home);
}

#define auto_visit __attribute__((cleanup(visit_end)))
