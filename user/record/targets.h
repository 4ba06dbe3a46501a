/* What the command line names as the target. With none of these, it is the command. */
#pragma once

#include "record/cgroup_target.h"
#include "record/discovery.h"
#include "record/options.h"

struct targets {
	GArray *pids;	/* pid_t: the thread groups of --pid */
	GArray *pidfds; /* int: of those that have not been seen to end */
	struct cgroup_target *cgroup;
	struct discovery *discovery;
	bool whole_machine;
	bool is_failing; /* the last attempt to follow a newcomer failed, and said so */
	bool warned_of_denial;
};

/* Logs why it fails. targets_deinit() is due either way. */
int targets_init(struct targets *targets, const struct record_options *options);
void targets_deinit(struct targets *targets);

/* Whether they are whatever runs in a cgroup. The whole machine counts as one. */
static inline bool targets_are_cgroup(const struct targets *targets)
{
	return targets->cgroup || targets->whole_machine;
}

/*
 * A descriptor that becomes readable when a target may have come or gone, or -1. For --pid, that
 * means that all have ended.
 */
int targets_fd(struct targets *targets);

/* When to look for new ones at the latest, apart from the ticks. */
uint64_t targets_due_ns(const struct targets *targets);
