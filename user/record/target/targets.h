/* Whom a recording follows: what the command line names, or else the command. */
#pragma once

#include "record/target/cgroup_target.h"
#include "record/target/launch.h"
#include "record/target/options.h"
#include "record/target/program_target.h"

struct targets {
	const struct target_options *options;
	struct launch *launch; /* NULL without a command */
	GArray *pids;	       /* pid_t: the thread groups of --pid */
	int pidfd;	       /* for --pid: of one target that has not been seen to end; else -1 */
	struct cgroup_target *cgroup;
	struct program_target *program;
	uint64_t next_search_ns; /* for processes that BPF has missed */

	/* Once they are connected. */
	struct broker *broker;
	struct membership *membership;
};

/* These two take privilege. The command, which is held before its exec, will run as `user`. */
bool targets_create(const struct target_options *options, const struct user *user,
		    struct targets **result, GError **error);
bool targets_connect(struct targets *targets, struct broker *broker, struct bpf_object *object,
		     GError **error);

/* A command that runs is left running. */
void targets_destroy(struct targets *targets);
DEFINE_AUTO_PTR(targets)

/* Makes those that exist so far known to BPF. */
bool targets_start(struct targets *targets, GError **error);

/* After the command has ended: holds its next run before its exec, and follows that. */
bool targets_renew_command(struct targets *targets, GError **error);

void targets_signal_command(struct targets *targets, int signal);

/* The pid of a recorded process that the command, which has ended, left running; or 0. */
pid_t targets_find_leftover(const struct targets *targets);

/* Follows them no longer. Warns of processes that a command has left behind. */
void targets_stop(struct targets *targets);

/* A descriptor that becomes readable when targets_update() should not wait for the tick, or -1. */
int targets_fd(const struct targets *targets);

/* Follows a cgroup that has been made anew, or a link. False once those of --pid have all ended. */
bool targets_update(struct targets *targets);

static inline bool targets_command_runs(const struct targets *targets)
{
	return targets->launch && targets->launch->exit_status < 0;
}
