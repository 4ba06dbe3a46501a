#include "record/attach.h"

#include "base/clock.h"
#include "base/log.h"
#include "process/procfs.h"
#include "record/recorder.h"

#define FOLLOW_PASSES 3

/* A thread that is followed twice only reports twice, so new ones are simply added. */
static int follow_family(struct recorder *recorder, const GArray *pids)
{
	g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
	bool found_new = true;

	for (int pass = 0; found_new && pass < FOLLOW_PASSES; pass++) {
		g_autoptr(GArray) tids = scope_threads(pids);

		found_new = false;
		array_for_each(const pid_t, tid, tids) {
			if (!g_hash_table_add(followed, GINT_TO_POINTER(*tid)))
				continue;

			int error = sideband_follow(recorder->sideband, *tid);

			if (error && error != -ESRCH)
				return error;
			found_new = true;
		}
	}
	return 0;
}

/* Returns the first process whose mappings we may not read, or 0. */
static pid_t snapshot_each(struct recorder *recorder, const GArray *pids)
{
	pid_t denied = 0;

	array_for_each(const pid_t, pid, pids) {
		int error = tracker_snapshot(recorder->tracker, *pid);

		if (!denied && (error == -EACCES || error == -EPERM))
			denied = *pid;
	}
	return denied;
}

static void explain_denial(enum log_level level, pid_t pid)
{
	log_message(level,
		    "no permission to read the mappings of process %d. Run as root, or add "
		    "CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH.",
		    pid);
}

/* Among targets that were not named one by one, the others are still worth recording. */
static void snapshot_found(struct recorder *recorder, const GArray *pids)
{
	pid_t denied = snapshot_each(recorder, pids);

	if (denied && !recorder->targets.warned_of_denial)
		explain_denial(LOG_WARNING, denied);
	recorder->targets.warned_of_denial |= denied != 0;
}

int attach_explain_failure(const struct recorder *recorder, int error)
{
	const char *remedy = "Run as root, on the host.";

	if (error == -EMFILE || error == -ENFILE)
		remedy = "Each of its threads takes a descriptor for each CPU; raise `ulimit -Hn`.";
	else if (error == -EINVAL)
		remedy = "Try another -c or -e, or leave them out.";
	else if (error == -ENOENT && recorder->targets.cgroup)
		remedy = "The perf_event controller must be on cgroup v2; or use --exe or --pid.";
	return log_error(error, "cannot open perf events on the target: %s. %s", g_strerror(-error),
			 remedy);
}

static void warn_of_failure(struct recorder *recorder, int error)
{
	if (error && !recorder->targets.is_failing)
		attach_explain_failure(recorder, error);
	recorder->targets.is_failing = error;
}

/* The reports come first, so that nothing can change unseen after a snapshot. */
static int follow_cgroup(struct recorder *recorder)
{
	const struct cgroup *cgroup = recorder->coverage.cgroup;
	int error = sideband_follow_cgroup(recorder->sideband, cgroup->directory);

	if (!cgroup->directory || cgroup_was_removed(cgroup))
		return 0;
	if (error)
		return error;

	g_autoptr(GArray) pids = cgroup_processes(cgroup);
	bool has_hidden = false;

	recorder->coverage.holds_us = false;
	array_for_each(const pid_t, pid, pids) {
		has_hidden |= !*pid;
		recorder->coverage.holds_us |= *pid == getpid();
	}
	if (has_hidden)
		log_warning("%s has processes outside our PID namespace, which are not counted. "
			    "Share the host's, as `docker run --pid host` does.",
			    cgroup->directory);
	snapshot_found(recorder, pids);
	return 0;
}

static bool follow_cgroup_anew(struct recorder *recorder)
{
	struct targets *targets = &recorder->targets;
	struct cgroup *cgroup = recorder->coverage.cgroup;
	bool has_changed = cgroup_target_update(targets->cgroup, cgroup);

	if (!has_changed && !targets->is_failing)
		return false;
	if (has_changed)
		log_info(cgroup->directory ? "%s has started." : "%s has ended; waiting for it.",
			 targets->cgroup->title);
	warn_of_failure(recorder, follow_cgroup(recorder));
	return true;
}

/* The broker and the refreshes are no targets, but a command is a process like any other. */
static bool is_ours(const struct recorder *recorder, pid_t pid, const struct process_state *state)
{
	return pid == getpid() ||
	       (state->parent == getpid() && !(recorder->launch && pid == recorder->launch->pid));
}

/*
 * Sets `*may_have_events` if one of them is the child of a target: its birth was then about to be
 * reported, or the report was lost.
 */
static GArray *find_newcomers(struct recorder *recorder, bool *may_have_events)
{
	g_autoptr(GArray) found = discovery_search(recorder->targets.discovery, recorder->broker);
	GArray *newcomers = g_array_new(false, false, sizeof(pid_t));
	struct process_state state;

	sideband_read(recorder->sideband);
	array_for_each(const pid_t, pid, found) {
		if (tracker_follows(recorder->tracker, *pid) || procfs_state(*pid, &state) ||
		    !process_state_is_alive(&state) || is_ours(recorder, *pid, &state))
			continue;
		*may_have_events |= tracker_follows(recorder->tracker, state.parent);
		g_array_append_val(newcomers, *pid);
	}
	return newcomers;
}

/* Returns whether the scope must be replaced. */
static bool take_in(struct recorder *recorder, const GArray *newcomers, bool may_have_events)
{
	sideband_forget_ended(recorder->sideband);

	size_t mark = sideband_follow_mark(recorder->sideband);
	int error = follow_family(recorder, newcomers);

	warn_of_failure(recorder, error);
	if (error) {
		/* The next search tries again. Meanwhile, saving needs descriptors too. */
		sideband_unfollow(recorder->sideband, mark);
		return false;
	}

	g_autoptr(GArray) family = procfs_family(newcomers);

	/* A wrapper that runs the program again is a newcomer above an older target. */
	array_for_each(const pid_t, pid, family)
		may_have_events |= tracker_follows(recorder->tracker, *pid);
	snapshot_found(recorder, family);
	return may_have_events || !recorder->scope || !coverage_extend(recorder, newcomers);
}

static bool follow_newcomers(struct recorder *recorder)
{
	bool may_have_events = false;
	g_autoptr(GArray) newcomers = find_newcomers(recorder, &may_have_events);

	if (!newcomers->len)
		return false;

	uint64_t before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	bool needs_scope = take_in(recorder, newcomers, may_have_events);

	discovery_charge(recorder->targets.discovery,
			 clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
	return needs_scope;
}

bool attach_newcomers(struct recorder *recorder)
{
	struct discovery *discovery = recorder->targets.discovery;

	if (recorder->targets.cgroup)
		return follow_cgroup_anew(recorder);
	if (!discovery)
		return false;
	discovery_take_hints(discovery);
	return clock_ns(CLOCK_MONOTONIC) >= discovery->due_ns && follow_newcomers(recorder);
}

bool attach_new_cpus(struct recorder *recorder)
{
	if (!coverage_cpus_have_changed(&recorder->coverage))
		return false;
	if (targets_are_cgroup(&recorder->targets)) {
		warn_of_failure(recorder, follow_cgroup(recorder));
		tracker_recover(recorder->tracker);
	}
	return true;
}

static int follow_pids(struct recorder *recorder)
{
	int error = follow_family(recorder, recorder->targets.pids);

	if (error)
		return attach_explain_failure(recorder, error);

	g_autoptr(GArray) family = procfs_family(recorder->targets.pids);
	pid_t denied = snapshot_each(recorder, family);

	if (denied)
		explain_denial(LOG_ERROR, denied);
	return denied ? -EACCES : 0;
}

static int follow_found(struct recorder *recorder)
{
	const char *program = recorder->targets.discovery->program;

	follow_newcomers(recorder);

	g_autoptr(GArray) pids = tracker_live_pids(recorder->tracker);

	if (program && !pids->len)
		log_info("no process runs %s; waiting for one.", program);
	return recorder->targets.is_failing ? -EIO : 0;
}

static int follow_at_start(struct recorder *recorder)
{
	struct targets *targets = &recorder->targets;
	struct cgroup *cgroup = recorder->coverage.cgroup;

	if (targets->pids->len)
		return follow_pids(recorder);
	if (targets->discovery)
		return follow_found(recorder);
	if (targets->cgroup && !cgroup_target_update(targets->cgroup, cgroup))
		log_info("%s is not running; waiting for it.", targets->cgroup->title);

	/* To a cgroup's events, a command is an outsider until its exec is reported. */
	int error = targets_are_cgroup(targets)
			    ? follow_cgroup(recorder)
			    : sideband_follow(recorder->sideband, recorder->launch->pid);

	return error ? attach_explain_failure(recorder, error) : 0;
}

int attach_start(struct recorder *recorder)
{
	int error = follow_at_start(recorder);

	if (error)
		return error;
	error = coverage_open_scope(recorder, recorder->rate.period, &recorder->scope);
	if (error)
		return attach_explain_failure(recorder, error);
	coverage_take_cpu_time_ns(recorder);
	scope_enable(recorder->scope, true);
	return 0;
}
