#include "record/targets.h"

#include <poll.h>
#include <sys/pidfd.h>

#include "base/fd_array.h"
#include "base/log.h"
#include "process/procfs.h"

/* Logs any failure but -ESRCH. */
static int add_target(struct targets *targets, pid_t id)
{
	pid_t pid = procfs_thread_group(id);
	struct process_state state;

	if (pid < 0 || procfs_state(pid, &state) || !process_state_is_alive(&state) ||
	    pid == getpid())
		return -ESRCH;
	if (state.is_kernel_thread)
		return log_error(-EINVAL, "process %d is a kernel thread. Name a user program.",
				 id);

	int pidfd = pidfd_open(pid, 0);

	if (pidfd < 0 && errno == ESRCH)
		return -ESRCH;
	if (pidfd < 0)
		return log_error(-errno, "cannot watch process %d: %m. Look its pid up again.", id);
	g_array_append_val(targets->pids, pid);
	g_array_append_val(targets->pidfds, pidfd);
	return 0;
}

/* `ids` may also name threads. */
static int add_targets(struct targets *targets, const GArray *ids)
{
	g_autoptr(GString) dead = g_string_new(NULL);

	array_for_each(const pid_t, id, ids) {
		int error = add_target(targets, *id);

		if (error == -ESRCH)
			g_string_append_printf(dead, "%s%d", dead->len ? " or " : "", *id);
		else if (error)
			return error;
	}
	if (dead->len && !targets->pids->len)
		return log_error(-ESRCH,
				 "no process %s is running. Look its pid up again, or start it "
				 "with `spgo-bpf -- COMMAND`.",
				 dead->str);
	if (dead->len)
		log_warning("no process %s is running. Recording the others.", dead->str);
	return 0;
}

int targets_init(struct targets *targets, const struct record_options *options)
{
	targets->pids = g_array_new(false, false, sizeof(pid_t));
	targets->pidfds = fd_array_create();
	if (!procfs_is_ours())
		return log_error(-ESRCH, "/proc does not show the PID namespace that we run in. "
					 "Mount it anew, as `unshare --mount-proc` does.");
	if (options->cgroup)
		return cgroup_target_from_path(options->cgroup, &targets->cgroup);
	if (options->unit)
		return cgroup_target_from_unit(options->unit, &targets->cgroup);
	if (options->exe)
		return discovery_create(options->exe, &targets->discovery);
	if (options->pids->len || !options->all)
		return add_targets(targets, options->pids);
	targets->whole_machine = procfs_pid_namespace() == PROCFS_ROOT_PID_NAMESPACE;
	return targets->whole_machine ? 0 : discovery_create(NULL, &targets->discovery);
}

void targets_deinit(struct targets *targets)
{
	g_clear_pointer(&targets->cgroup, cgroup_target_destroy);
	g_clear_pointer(&targets->discovery, discovery_destroy);
	g_clear_pointer(&targets->pids, g_array_unref);
	g_clear_pointer(&targets->pidfds, g_array_unref);
}

uint64_t targets_due_ns(const struct targets *targets)
{
	return targets->discovery ? targets->discovery->due_ns : UINT64_MAX;
}

int targets_fd(struct targets *targets)
{
	if (targets->cgroup)
		return targets->cgroup->watch_fd;
	if (targets->discovery)
		return discovery_fd(targets->discovery);
	for (GArray *pidfds = targets->pidfds; pidfds->len; g_array_remove_index_fast(pidfds, 0)) {
		struct pollfd first = { .fd = g_array_index(pidfds, int, 0), .events = POLLIN };

		if (poll(&first, 1, 0) <= 0)
			return first.fd;
	}
	return -1;
}
