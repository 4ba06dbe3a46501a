/* What differs from one source of samples to another. sampler.c has the table of them. */
#pragma once

#include <jansson.h>

#include "base/listener.h"
#include "record/sample/options.h"
#include "record/sample/pmu.h"
#include "record/sample/totals.h"
#include "record/target/options.h"

struct bpf_object_skeleton;
struct sampler;
struct table_config;
struct target_config;

/* A source that is being tried. */
struct attempt {
	struct sampler *sampler;
	const struct sampling_options *options;
	const struct target_options *target;
	const struct sampler *first; /* whose maps it shares, if it is to stand by; else NULL */
	bool counts_all_branches;    /* since the counter of taken ones has failed */
};

struct source_ops {
	enum source source;
	bool on_timer; /* periods are nanoseconds, rather than hardware events */

	/* Fails with FAILURE_UNSUPPORTED, and a clause, if the next source may do better. */
	bool (*describe_events)(const struct attempt *attempt, GError **error);
	/* Sets the sampler's `state`, and ends with source_load(). Returns 0 or -errno. */
	int (*load)(const struct attempt *attempt);
	GDestroyNotify destroy_state;

	bool counts_kernel; /* rather than user space */

	/* These may be NULL. */
	void (*forget_samples)(const struct sampler *sampler); /* those of its trial */
	/* A poorer source that the same program can stand in for, and what turns it into that. */
	const struct source_ops *last_resort;
	void (*take_over)(const struct sampler *sampler);
	void (*before_drain)(const struct sampler *sampler);
	uint64_t (*count_branches)(const struct sampler *sampler, const struct totals *totals);
	void (*add_to_status)(const struct sampler *sampler, json_t *status);
	void (*remark_at_start)(const struct sampler *sampler, const struct listener *listener);
	void (*remark_at_end)(const struct sampler *sampler, const struct listener *listener);
};

extern const struct source_ops source_lbr;
extern const struct source_ops source_lbr_of_kernel;
extern const struct source_ops source_lookahead_on_counter;
extern const struct source_ops source_lookahead_on_timer;
extern const struct source_ops source_ip;

/* What the sources have in common. The first three are steps of describe_events. */
bool source_describe_timer(const struct attempt *attempt, GError **error);
bool source_find_pmus(const struct attempt *attempt, GError **error);
bool source_describe_counters(const struct attempt *attempt, GError **error);

/* Loads an opened skeleton, whose program is named on_sample. Returns 0 or -errno. */
int source_load(const struct attempt *attempt, struct bpf_object_skeleton *skeleton,
		volatile struct table_config *table, volatile struct target_config *target);
