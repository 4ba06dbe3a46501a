/* A source, ready to use: its BPF program, the table that it fills, and the events it runs on. */
#pragma once

#include "record/broker/broker.h"
#include "record/sample/source.h"
#include "record/sample/table.h"
#include "record/sample/visit.h"

struct sampler {
	const struct source_ops *ops;
	char *reason;	  /* why this source; NULL if the user named it */
	bool is_fallback; /* the machine has what a better source takes, yet that failed */
	char *event;
	bool on_timer; /* as in `ops` */
	uint32_t depth;
	struct cpu cpu;
	struct pmus pmus; /* none on a timer */

	/* One for each kind of core, and then the clock, if there is one. They start disabled. */
	struct broker_event events[MAX_PMUS + 1];
	size_t event_count;
	size_t first_event;	  /* the index of those in sampler_all_events() */
	uint64_t clock_period_ns; /* of the timer that measures CPU time beside a counter; else 0 */

	uint64_t interrupt_ns; /* what a sample costs the target, apart from the program */
	bool is_interrupt_assumed;
	uint64_t program_ns; /* a first guess at the program's share */
	uint64_t switch_ns;  /* what the enabled events add to a context switch */
	struct bpf_object *object;
	struct table *table;
	void *state; /* the source's own */

	struct sampler *next; /* which stands by, in case this one stops giving branches; or NULL */
	bool is_standby;      /* so the table belongs to the first */
};

/*
 * Loads the source that `options` names or, for SOURCE_AUTO, the best that works. It has passed
 * its trial. Takes privilege, and fails with FAILURE_DENIED if it lacks that.
 */
bool sampler_create(const struct sampling_options *options, const struct target_options *target,
		    struct sampler **result, GError **error);

/* For SOURCE_AUTO, loads the next that work as well, since no privilege is left for that later. */
void sampler_add_standbys(struct sampler *first, const struct sampling_options *options,
			  const struct target_options *target);

void sampler_destroy(struct sampler *sampler);
DEFINE_AUTO_PTR(sampler)

/* Its own and those of the standbys, as a GArray of struct broker_event. */
GArray *sampler_all_events(const struct sampler *first);

/* How many of its events take samples. The clock follows them. */
static inline size_t sampler_sampling_events(const struct sampler *sampler)
{
	return sampler->on_timer ? 1 : sampler->pmus.count;
}

static inline bool sampler_event_is_clock(const struct sampler *sampler, size_t index)
{
	return index >= sampler_sampling_events(sampler);
}

/* Moves the calling thread to where one of those counts. False if we can run on no such CPU. */
static inline bool sampler_visit_event(const struct sampler *sampler, size_t index,
				       struct visit *visit)
{
	return sampler->on_timer || pmu_visit(&sampler->pmus.pmus[index], visit);
}
