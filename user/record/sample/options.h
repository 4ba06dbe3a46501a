/* How the user asked to have it sampled. */
#pragma once

#include "bpf/walk.h"
#include "counts/counts.h"

struct sampling_options {
	enum source source;
	GPtrArray *events;	   /* the texts of -e */
	bool wants_branch_records; /* -b */
	bool names_kernel_mode;	   /* perf's k, in -e or -j */
	uint64_t period;	   /* -c, or 0 */
	double frequency_hz;	   /* -F, or 0 */
	double max_overhead;	   /* a fraction of the targets' CPU time */
	uint32_t table_slots;	   /* per CPU; 0 picks a size */
	struct walk_limits walk;   /* for look-ahead; a 0 picks the default */
	GPtrArray *include;	   /* globs */
	GPtrArray *exclude;
};

static inline bool sampling_wants_counter(const struct sampling_options *options)
{
	return options->period || options->events->len;
}

/* 0 at a fixed rate, where --max-overhead is ignored. */
static inline double sampling_budget(const struct sampling_options *options)
{
	return options->period || options->frequency_hz ? 0 : options->max_overhead;
}
