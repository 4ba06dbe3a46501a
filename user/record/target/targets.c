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

/* One that does not run is added to `dead`, a list for a message. */
static bool add_target(struct targets *targets, pid_t id, GString *dead, GError **error)
{
	pid_t pid = procfs_thread_group(id);
	struct process_state state;

	if (pid < 0 || procfs_state(pid, &state) || !process_state_is_alive(&state) ||
	    pid == getpid()) {
		g_string_append_printf(dead, "%s%d", dead->len ? " or " : "", id);
		return true;
	}
	if (state.is_kernel_thread)
		return fail_with(error, "process %d is a kernel thread. Name a user program.", id);
	if (is_closed_to_us(pid))
		return fail_with(error,
				 "no permission to read the mappings of process %d. Run as root, "
				 "or add CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH.",
				 pid);
	g_array_append_val(targets->pids, pid);
	return true;
}

/* `ids` may also name threads. */
static bool add_targets(struct targets *targets, const GArray *ids, GError **error)
{
	g_autoptr(GString) dead = g_string_new(NULL);

	array_for_each(const pid_t, id, ids) {
		if (!add_target(targets, *id, dead, error))
			return false;
	}
	if (dead->len && !targets->pids->len)
		return fail_with(error,
				 "no process %s is running. Look its pid up again, or start it "
				 "with `spgo-bpf -- COMMAND`.",
				 dead->str);
	if (dead->len)
		log_warning("no process %s is running. Recording the others.", dead->str);
	return true;
}

static bool find_targets(struct targets *targets, GError **error)
{
	const struct target_options *options = targets->options;

	if (!procfs_is_ours())
		return fail_with(error, "/proc does not show the PID namespace that we run in. "
					"Mount it anew, as `unshare --mount-proc` does.");
	if (options->cgroup)
		return cgroup_target_from_path(options->cgroup, &targets->cgroup, error);
	if (options->unit)
		return cgroup_target_from_unit(options->unit, &targets->cgroup, error);
	if (options->exe)
		return program_target_create(options->exe, &targets->program, error);
	return add_targets(targets, options->pids, error);
}

bool targets_create(const struct target_options *options, const struct user *user,
		    struct targets **result, GError **error)
{
	auto_ptr(targets) targets = g_new(struct targets, 1);

	*targets = (struct targets){ options, .pids = array_create(pid_t), .pidfd = -1 };
	if ((options->command && !launch_create(options->command, user, options->repeats_command,
						&targets->launch, error)) ||
	    !find_targets(targets, error))
		return false;
	*result = g_steal_pointer(&targets);
	return true;
}

bool targets_connect(struct targets *targets, struct broker *broker, struct bpf_object *object,
		     GError **error)
{
	targets->broker = broker;
	return membership_create(object, targets->launch ? targets->launch->pid : 0,
				 &targets->membership, error);
}

void targets_destroy(struct targets *targets)
{
	if (!targets)
		return;
	launch_destroy(targets->launch);
	cgroup_target_destroy(targets->cgroup);
	program_target_destroy(targets->program);
	membership_destroy(targets->membership);
	g_array_unref(targets->pids);
	fd_close(&targets->pidfd);
	g_free(targets);
}

static bool follow_cgroup(struct targets *targets, GError **error)
{
	const struct cgroup *cgroup = &targets->cgroup->cgroup;
	int outcome = membership_set_cgroup(targets->membership, cgroup->fd);

	if (outcome && !cgroup_was_removed(cgroup))
		return fail_with(error, "cannot follow %s: %s. Use --exe or --pid.",
				 cgroup->directory, g_strerror(-outcome));
	if (cgroup->directory && cgroup_has_hidden_processes(cgroup))
		log_warning("%s has processes outside our PID namespace, which are not counted. "
			    "Share the host's, as `docker run --pid host` does.",
			    cgroup->directory);
	return true;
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

bool targets_start(struct targets *targets, GError **error)
{
	if (!target_is_attached(targets->options))
		membership_add(targets->membership, targets->launch->pid);
	if (targets->cgroup) {
		if (!cgroup_target_update(targets->cgroup))
			log_info("%s is not running; waiting for it.", targets->cgroup->title);
		return follow_cgroup(targets, error);
	}
	if (targets->program &&
	    !program_target_start(targets->program, targets->broker, targets->membership))
		log_info("no process runs %s; waiting for one.", targets->program->path);
	if (targets->pids->len) {
		membership_add_families(targets->membership, targets->pids);
		watch_a_survivor(targets);
	}
	return true;
}

bool targets_renew_command(struct targets *targets, GError **error)
{
	if (!launch_renew(targets->launch, error))
		return false;
	membership_set_command(targets->membership, targets->launch->pid);
	if (!target_is_attached(targets->options))
		membership_add(targets->membership, targets->launch->pid);
	return true;
}

void targets_signal_command(struct targets *targets, int signal)
{
	/* The broker's mandate is for the first run alone. */
	if (targets->launch->runs > 1)
		spawner_signal(targets->launch->spawner, signal);
	else
		broker_signal_command(targets->broker, signal);
}

pid_t targets_find_leftover(const struct targets *targets)
{
	if (target_is_attached(targets->options))
		return 0;

	g_autoptr(GArray) alive = membership_list(targets->membership);

	return alive->len ? g_array_index(alive, pid_t, 0) : 0;
}

void targets_stop(struct targets *targets)
{
	bool has_ended = !target_is_attached(targets->options) && !targets_command_runs(targets);
	g_autoptr(GArray) alive = has_ended ? membership_list(targets->membership) : NULL;

	if (alive && alive->len)
		log_warning("%s has ended, and with it the recording, but it left children running "
			    "(%u). To record those, use --pid, as in `spgo-bpf --pid %d`.",
			    targets->launch->name, alive->len, g_array_index(alive, pid_t, 0));
	g_clear_pointer(&targets->membership, membership_destroy);
}

int targets_fd(const struct targets *targets)
{
	return targets->cgroup ? targets->cgroup->watch_fd : targets->pidfd;
}

static void find_missed(struct targets *targets)
{
	uint64_t now_ns = monotonic_ns();

	if (now_ns < targets->next_search_ns || !membership_may_have_missed(targets->membership))
		return;

	g_autoptr(GArray) members = membership_list(targets->membership);

	membership_add_families(targets->membership, members);
	if (targets->program)
		program_target_start(targets->program, targets->broker, targets->membership);
	targets->next_search_ns = now_ns + SEARCH_GAP_NS;
}

bool targets_update(struct targets *targets)
{
	struct pollfd end = { targets->pidfd, POLLIN };
	g_autoptr(GError) error = NULL;

	if (targets->cgroup && cgroup_target_update(targets->cgroup)) {
		log_info(targets->cgroup->cgroup.directory ? "%s has started."
							   : "%s has ended; waiting for it.",
			 targets->cgroup->title);
		if (!follow_cgroup(targets, &error))
			log_failure(error);
	}
	if (targets->program)
		program_target_update(targets->program, targets->broker, targets->membership);
	find_missed(targets);
	return !targets->pids->len || (end.fd >= 0 && !poll(&end, 1, 0)) ||
	       watch_a_survivor(targets);
}
