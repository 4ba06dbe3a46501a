#include "record/target/targets.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/pidfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/broker/procfs.h"

/* A search reads all of /proc. */
#define SEARCH_GAP_NS (30 * NS_PER_SECOND)

/* Of a process that we may not look into, we could open no file either. */
static bool is_closed_to_us(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid);
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 && (errno == EACCES || errno == EPERM);
}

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
	if (is_closed_to_us(pid))
		return log_error(
			-EACCES,
			"no permission to read the mappings of process %d. Run as root, or "
			"add CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH.",
			pid);
	g_array_append_val(targets->pids, pid);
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
	if (!procfs_is_ours())
		return log_error(-ESRCH, "/proc does not show the PID namespace that we run in. "
					 "Mount it anew, as `unshare --mount-proc` does.");
	if (options->cgroup)
		return cgroup_target_from_path(options->cgroup, &targets->cgroup);
	if (options->unit)
		return cgroup_target_from_unit(options->unit, &targets->cgroup);
	if (options->exe)
		return program_target_create(options->exe, &targets->program);
	return add_targets(targets, options->pids);
}

void targets_deinit(struct targets *targets)
{
	g_clear_pointer(&targets->cgroup, cgroup_target_destroy);
	g_clear_pointer(&targets->program, program_target_destroy);
	g_clear_pointer(&targets->membership, membership_destroy);
	g_clear_pointer(&targets->pids, g_array_unref);
	fd_close(&targets->pidfd);
}

static int follow_cgroup(struct targets *targets)
{
	const struct cgroup *cgroup = &targets->cgroup->cgroup;
	int error = membership_set_cgroup(targets->membership, cgroup->fd);

	if (error && !cgroup_was_removed(cgroup))
		return log_error(error, "cannot follow %s: %s. Use --exe or --pid.",
				 cgroup->directory, g_strerror(-error));
	if (cgroup->directory && cgroup_has_hidden_processes(cgroup))
		log_warning("%s has processes outside our PID namespace, which are not counted. "
			    "Share the host's, as `docker run --pid host` does.",
			    cgroup->directory);
	return 0;
}

/* Children are targets too, so a daemon that forks and leaves is still recorded. */
static bool watch_a_survivor(struct targets *targets)
{
	g_autoptr(GArray) alive = membership_list(targets->membership);

	fd_close(&targets->pidfd);
	/* If this fails, the next tick looks again. */
	if (alive->len)
		targets->pidfd = pidfd_open(g_array_index(alive, pid_t, 0), 0);
	return alive->len;
}

int targets_start(struct targets *targets, struct broker *broker)
{
	if (targets->cgroup) {
		if (!cgroup_target_update(targets->cgroup))
			log_info("%s is not running; waiting for it.", targets->cgroup->title);
		return follow_cgroup(targets);
	}
	if (targets->program &&
	    !program_target_start(targets->program, broker, targets->membership))
		log_info("no process runs %s; waiting for one.", targets->program->path);
	if (targets->pids->len) {
		membership_add_families(targets->membership, targets->pids);
		watch_a_survivor(targets);
	}
	return 0;
}

int targets_fd(const struct targets *targets)
{
	return targets->cgroup ? targets->cgroup->watch_fd : targets->pidfd;
}

static void find_missed(struct targets *targets, struct broker *broker)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (now_ns < targets->next_search_ns || !membership_may_have_missed(targets->membership))
		return;

	g_autoptr(GArray) members = membership_list(targets->membership);

	membership_add_families(targets->membership, members);
	if (targets->program)
		program_target_start(targets->program, broker, targets->membership);
	targets->next_search_ns = now_ns + SEARCH_GAP_NS;
}

bool targets_update(struct targets *targets, struct broker *broker)
{
	struct pollfd end = { targets->pidfd, POLLIN };

	if (targets->cgroup && cgroup_target_update(targets->cgroup)) {
		log_info(targets->cgroup->cgroup.directory ? "%s has started."
							   : "%s has ended; waiting for it.",
			 targets->cgroup->title);
		follow_cgroup(targets);
	}
	if (targets->program)
		program_target_update(targets->program, broker, targets->membership);
	find_missed(targets, broker);
	return !targets->pids->len || (end.fd >= 0 && !poll(&end, 1, 0)) ||
	       watch_a_survivor(targets);
}
