/* What the user asked `record` for. */
#pragma once

#include "bpf/target.h"
#include "bpf/walk.h"
#include "counts/counts.h"
#include "export/export.h"
#include "record/service/options.h"

#define SOURCE_AUTO ((enum source)0)

struct record_options {
	/* At most one of these four names the target. */
	GArray *pids; /* pid_t */
	const char *cgroup;
	const char *unit;
	const char *exe;
	bool all;	    /* -a, which they override */
	GPtrArray *include; /* globs */
	GPtrArray *exclude;
	char **command; /* NULL if there is none */
	const char *directory;
	const char *user;
	GTree *labels;
	struct export_options export;

	enum source source;
	GPtrArray *events;	   /* the texts of -e */
	bool wants_branch_records; /* -b */
	uint64_t period;	   /* -c, or 0 */
	double frequency_hz;	   /* -F, or 0 */
	double max_overhead;	   /* a fraction of the targets' CPU time */
	uint32_t table_slots;	   /* per CPU; 0 picks a size */
	struct walk_limits walk;   /* for look-ahead; a 0 picks the default */

	uint64_t duration_ns; /* 0 is no limit */
	struct service_options service;
};

/* If not, the command is the target. */
static inline bool record_attaches(const struct record_options *options)
{
	return options->pids->len || options->cgroup || options->unit || options->exe ||
	       options->all;
}

static inline enum target_kind record_target_kind(const struct record_options *options)
{
	if (options->cgroup || options->unit)
		return TARGET_CGROUP;
	if (options->exe)
		return TARGET_PROGRAM;
	return options->all && !options->pids->len ? TARGET_NAMESPACE : TARGET_FAMILY;
}

static inline bool record_wants_counter(const struct record_options *options)
{
	return options->period || options->events->len;
}
