/* What the user asked to have recorded. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "bpf/target.h"

struct target_options {
	/* At most one of these four names the target. */
	GArray *pids; /* pid_t */
	const char *cgroup;
	const char *unit;
	const char *exe;
	bool all;	/* -a, which they override */
	bool kernel;	/* its code is counted instead of theirs: while they run, or else always */
	char **command; /* NULL if there is none */
	bool repeats_command;
};

/* If not, the command is the target. */
static inline bool target_is_attached(const struct target_options *options)
{
	return options->pids->len || options->cgroup || options->unit || options->exe ||
	       options->all || options->kernel;
}

static inline enum target_kind target_kind_of(const struct target_options *options)
{
	if (options->cgroup || options->unit)
		return TARGET_CGROUP;
	if (options->exe)
		return TARGET_PROGRAM;
	if (options->kernel && !options->pids->len)
		return TARGET_MACHINE;
	return options->all && !options->pids->len ? TARGET_NAMESPACE : TARGET_FAMILY;
}
