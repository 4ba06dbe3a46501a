/* A source, ready to use: its BPF program, the table that it fills, and the events it runs on. */
#pragma once

#include "record/broker/broker.h"
#include "record/sample/source.h"
#include "record/sample/table.h"

struct sampler {
	const struct source_ops *ops;
	char *reason;	  /* why this source; NULL if the user named it */
	bool is_fallback; /* the machine has what a better source takes, yet that failed */
	char *event;
	bool on_timer; /* as in `ops` */
	uint32_t depth;
	struct cpu cpu;

	/* One for each kind of core, and then the clock, if there is one. They start disabled. */
	struct broker_event events[MAX_PMUS + 1];
	size_t event_count;
	uint64_t clock_period_ns; /* of the timer that measures CPU time beside a counter; else 0 */

	uint64_t interrupt_ns; /* what a sample costs the target, apart from the program */
	uint64_t program_ns;   /* a first guess at the program's share */
	uint64_t switch_ns;    /* what the enabled events add to a context switch */
	struct bpf_object *object;
	struct table *table;
	void *state; /* the source's own */
};

/*
 * Loads the source that `options` names or, for SOURCE_AUTO, the best that works. Takes privilege.
 * Fails with FAILURE_DENIED if it lacks that.
 */
bool sampler_create(const struct sampling_options *options, const struct target_options *target,
		    struct sampler **result, GError **error);
void sampler_destroy(struct sampler *sampler);
DEFINE_AUTO_PTR(sampler)

static inline bool sampler_event_is_clock(const struct sampler *sampler, size_t index)
{
	return !sampler->on_timer && index + 1 == sampler->event_count;
}
