#include "record/target/membership.h"

#include <bpf/bpf.h>
#include <poll.h>
#include <sys/pidfd.h>

#include "record/broker/procfs.h"
#include "record/target/bpf_object.h"
#include "record/target/kernel_path.h"

/* Each pass finds what was forked, during the one before, by a process that was no member yet. */
#define MOST_SEARCHES 8

enum hook {
	HOOK_FORK,
	HOOK_EXIT,
	HOOK_EXEC,
	HOOKS
};

static const char *const hook_names[HOOKS] = { "on_fork", "on_exit", "on_exec" };

struct membership {
	struct bpf_link *links[HOOKS];
	int hook_fds[HOOKS]; /* of the programs that have links */
	uint64_t skipped_runs;
	const struct bpf_map *map;
	struct target_state *state;
	/* The object owns these two. */
	int cgroup_map_fd;
	int tallies_fd;
};

static bool needs_hook(enum target_kind kind, enum hook hook)
{
	return kind == TARGET_PROGRAM || (kind == TARGET_FAMILY && hook != HOOK_EXEC);
}

int membership_prepare(struct bpf_object *object, volatile struct target_config *config,
		       enum target_kind kind)
{
	uint32_t namespace = procfs_pid_namespace();

	config->kind = kind;
	config->pid_namespace = namespace == PROCFS_ROOT_PID_NAMESPACE ? 0 : namespace;
	config->page_shift = __builtin_ctz(getpagesize());
	for (enum hook hook = 0; hook < HOOKS; hook++)
		bpf_program__set_autoload(
			bpf_object__find_program_by_name(object, hook_names[hook]),
			needs_hook(kind, hook));
	return namespace ? 0 : -ENOENT;
}

static int connect_to(struct membership *membership, struct bpf_object *object, pid_t command)
{
	membership->cgroup_map_fd = bpf_object__find_map_fd_by_name(object, "target_cgroup");
	membership->tallies_fd = bpf_object__find_map_fd_by_name(object, "target_tallies");
	membership->map = bpf_object__find_map_by_name(object, "target_state");
	membership->state = object_map_array(membership->map);
	if (!membership->state)
		return -errno;
	membership->state->recorder_pid = getpid();
	membership->state->command_pid = command;

	int error = object_run(object_program_fd(object, "note_root"), NULL, 0);

	for (enum hook hook = 0; !error && hook < HOOKS; hook++) {
		struct bpf_program *program =
			bpf_object__find_program_by_name(object, hook_names[hook]);

		if (!bpf_program__autoload(program))
			continue;
		membership->hook_fds[hook] = bpf_program__fd(program);
		membership->links[hook] = bpf_program__attach(program);
		error = membership->links[hook] ? 0 : -errno;
	}
	return error;
}

bool membership_create(struct bpf_object *object, pid_t command, struct membership **result,
		       GError **error)
{
	auto_ptr(membership) membership = g_new0(struct membership, 1);
	int outcome = connect_to(membership, object, command);

	if (outcome)
		return fail_with(error,
				 "cannot follow processes in BPF: %s. Run as root on the host, and "
				 "let the sandbox allow bpf.",
				 g_strerror(-outcome));
	*result = g_steal_pointer(&membership);
	return true;
}

void membership_destroy(struct membership *membership)
{
	if (!membership)
		return;
	for (enum hook hook = 0; hook < HOOKS; hook++)
		bpf_link__destroy(membership->links[hook]);
	object_unmap_array(membership->map, membership->state);
	g_free(membership);
}

void membership_set_command(struct membership *membership, pid_t command)
{
	membership->state->command_pid = command;
}

/* Not by /proc, which may hide other users' processes from us. */
static bool is_running(pid_t pid)
{
	auto_fd int pidfd = pidfd_open(pid, 0);

	if (pidfd < 0)
		return errno != ESRCH && errno != EINVAL && errno != ENOENT;
	return poll(&(struct pollfd){ pidfd, POLLIN }, 1, 0) <= 0;
}

bool membership_add(struct membership *membership, pid_t pid)
{
	__u64 *word = &membership->state->members[pid / 64];
	uint64_t bit = 1ULL << pid % 64;

	if (__atomic_fetch_or(word, bit, __ATOMIC_SEQ_CST) & bit)
		return false;
	if (is_running(pid))
		return true;
	/* BPF has seen its exit already. */
	__atomic_fetch_and(word, ~bit, __ATOMIC_SEQ_CST);
	return false;
}

void membership_add_families(struct membership *membership, const GArray *pids)
{
	bool found_new = pids->len;

	array_for_each(const pid_t, pid, pids)
		membership_add(membership, *pid);
	for (int search = 0; found_new && search < MOST_SEARCHES; search++) {
		g_autoptr(GArray) family = procfs_family(pids);

		found_new = false;
		array_for_each(const pid_t, pid, family)
			found_new |= membership_add(membership, *pid);
	}
}

static void append_members(const struct membership *membership, GArray *pids)
{
	for (pid_t first = 0; first < TARGET_PID_LIMIT; first += 64) {
		uint64_t word =
			__atomic_load_n(&membership->state->members[first / 64], __ATOMIC_RELAXED);

		for (; word; word &= word - 1) {
			pid_t pid = first + __builtin_ctzll(word);

			if (is_running(pid))
				g_array_append_val(pids, pid);
		}
	}
}

GArray *membership_list(const struct membership *membership)
{
	GArray *pids = array_create(pid_t);

	/* A member may fork and leave while we look, and its child get a pid we have passed. */
	for (int search = 0; !pids->len && search < MOST_SEARCHES; search++)
		append_members(membership, pids);
	return pids;
}

bool membership_may_have_missed(struct membership *membership)
{
	uint64_t before = membership->skipped_runs;

	membership->skipped_runs = 0;
	for (enum hook hook = 0; hook < HOOKS; hook++) {
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);

		if (hook != HOOK_EXIT && membership->links[hook] &&
		    !bpf_obj_get_info_by_fd(membership->hook_fds[hook], &info, &size))
			membership->skipped_runs += info.recursion_misses;
	}
	return membership->skipped_runs != before;
}

void membership_set_program(struct membership *membership, size_t index, const char *path)
{
	struct target_program *program = &membership->state->programs[index];

	kernel_path_encode(&program->path, path);
	program->name_length = strlen(program->path.names);
}

int membership_set_cgroup(struct membership *membership, int fd)
{
	uint32_t only_entry = 0;

	if (fd >= 0)
		return bpf_map_update_elem(membership->cgroup_map_fd, &only_entry, &fd, BPF_ANY);
	bpf_map_delete_elem(membership->cgroup_map_fd, &only_entry);
	return 0;
}

GArray *membership_tallies(const struct membership *membership)
{
	GArray *tallies = g_array_new(false, true, sizeof(struct target_tally));
	uint32_t only_entry = 0;

	g_array_set_size(tallies, libbpf_num_possible_cpus());
	bpf_map_lookup_elem(membership->tallies_fd, &only_entry, tallies->data);
	return tallies;
}
