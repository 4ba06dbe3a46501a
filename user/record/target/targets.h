/* What the command line names as the target. With none of these, it is the command. */
#pragma once

#include "record/options.h"
#include "record/target/cgroup_target.h"
#include "record/target/program_target.h"

struct targets {
	GArray *pids; /* pid_t: the thread groups of --pid */
	int pidfd;    /* for --pid: of one target that has not been seen to end; else -1 */
	struct cgroup_target *cgroup;
	struct program_target *program;
	uint64_t next_search_ns;       /* for processes that BPF has missed */
	struct membership *membership; /* once they are followed */
};

/* Takes privilege. Logs why it fails, and targets_deinit() is due either way. */
int targets_init(struct targets *targets, const struct record_options *options);
void targets_deinit(struct targets *targets);

/* Makes those that exist so far known to BPF, by way of `membership`. Logs why it fails. */
int targets_start(struct targets *targets, struct broker *broker);

/* A descriptor that becomes readable when targets_update() should not wait for the tick, or -1. */
int targets_fd(const struct targets *targets);

/* Follows a cgroup that has been made anew, or a link. Returns false once --pid's have all ended.
 */
bool targets_update(struct targets *targets, struct broker *broker);
