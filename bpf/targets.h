/*
 * Telling targets from outsiders. The events tick on whole CPUs, so each program asks this first,
 * and reads nothing of an outsider but its pid or its cgroup.
 */
#pragma once

#include "bpf/target.h"
#include "paths.h"
#include "registers.h"

const volatile struct target_config target_config;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct target_state));
} target_state SEC(".maps");

/* Empty while the cgroup does not exist. */
struct {
	__uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} target_cgroup SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct target_tally);
} target_tallies SEC(".maps");

PRIVATE_ARRAY(executed_paths, BPF_MAP_TYPE_PERCPU_ARRAY, struct kernel_path);

/* bpf_get_ns_current_pid_tgid() would fail for a task in a namespace nested in the recorder's. */
GLOBAL __u32 number_in_our_namespace(__u64 pid)
{
	unsigned int deepest = BPF_CORE_READ((struct pid *)pid, level);

#pragma nounroll
	for (unsigned int level = 0; level <= MAX_PID_NAMESPACE_LEVEL; level++) {
		/* Or the compiler folds the two bounds into one that Linux 6.1 cannot see. */
		barrier_var(deepest);
		if (level > deepest)
			break;

		struct upid *number = (void *)pid + bpf_core_field_offset(struct pid, numbers) +
				      (__u64)level * bpf_core_type_size(struct upid);

		if (BPF_CORE_READ(number, ns, ns.inum) == target_config.pid_namespace)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

/* These two give 0 for a task that the recorder cannot see. */
INLINE __u32 thread_id(struct task_struct *task)
{
	return target_config.pid_namespace
		       ? number_in_our_namespace((__u64)BPF_CORE_READ(task, thread_pid))
		       : task->pid;
}

INLINE __u32 process_id(struct task_struct *task)
{
	return target_config.pid_namespace ? thread_id(task->group_leader) : task->tgid;
}

INLINE __u64 *member_word(struct target_state *state, __u32 pid)
{
	return &state->members[MASKED(pid / 64, TARGET_PID_LIMIT / 64 - 1)];
}

INLINE bool is_member(struct target_state *state, __u32 pid)
{
	return *member_word(state, pid) >> pid % 64 & 1;
}

INLINE void set_member(struct target_state *state, __u32 pid, bool member)
{
	if (!pid || member == is_member(state, pid))
		return;
	if (member)
		__sync_fetch_and_or(member_word(state, pid), 1ULL << pid % 64);
	else
		__sync_fetch_and_and(member_word(state, pid), ~(1ULL << pid % 64));
}

/* A helper may start a process of its own, as a sanitizer does to look for leaks. */
INLINE struct task_struct *recorder_above(const struct target_state *state,
					  struct task_struct *task)
{
	struct task_struct *parent = task->group_leader->real_parent;
	__u32 parent_pid = process_id(parent);

	if (parent_pid == state->recorder_pid)
		return parent;
	if (parent_pid == state->command_pid)
		return NULL;
	parent = parent->group_leader->real_parent;
	return process_id(parent) == state->recorder_pid ? parent : NULL;
}

/*
 * The recorder and its helpers are no targets, nor is the command before its exec. As the first
 * process of a container, the recorder also has orphans for children, which run other programs.
 */
INLINE bool is_ours(const struct target_state *state, struct task_struct *task, __u32 pid)
{
	if (pid == state->command_pid)
		return task->group_leader->flags & PF_FORKNOEXEC;
	if (pid == state->recorder_pid)
		return true;

	struct task_struct *recorder = recorder_above(state, task);

	if (!recorder)
		return false;

	const struct inode *program = BPF_CORE_READ(task, mm, exe_file, f_inode);

	/* One that is exiting has none. */
	return !program || program == BPF_CORE_READ(recorder, mm, exe_file, f_inode);
}

/* The pid of the interrupted process if that is a target, or one that none has; else 0. */
GLOBAL __u32 current_target(void)
{
	struct target_state *state = only_entry(&target_state);
	struct task_struct *task = bpf_get_current_task_btf();

	if (state && state->is_on_trial)
		return process_id(task);
	if (!state || (target_config.kind == TARGET_CGROUP &&
		       bpf_current_task_under_cgroup(&target_cgroup, 0) != 1))
		return 0;

	__u32 pid = process_id(task);

	if (!pid && target_config.kind == TARGET_MACHINE)
		return TARGET_PID_LIMIT;
	if (!pid || (target_config.kind <= TARGET_PROGRAM && !is_member(state, pid)))
		return 0;
	return is_ours(state, task, pid) ? 0 : pid;
}

/* A hardware event's samples say nothing of time, so a slow timer measures the targets' beside it.
 */
SEC("perf_event")
int on_clock(struct bpf_perf_event_data *context)
{
	struct target_tally *tally = only_entry(&target_tallies);

	if (!tally)
		return 0;
	if (current_target()) {
		tally->clock_ticks++;
		tally->user_clock_ticks += interrupted_user_mode(context);
	} else {
		tally->outsider_clock_ticks++;
	}
	return 0; /* no record for user space */
}

INLINE void charge_following(__u64 start_ns)
{
	struct target_tally *tally = only_entry(&target_tallies);

	if (tally)
		__sync_fetch_and_add(&tally->following_ns, bpf_ktime_get_ns() - start_ns);
}

/* Membership goes by process, so a new thread needs nothing, and an orphan keeps it. */
SEC("tp_btf/sched_process_fork")
int on_fork(const __u64 *arguments)
{
	struct task_struct *parent = (void *)arguments[0], *child = (void *)arguments[1];
	struct target_state *state = only_entry(&target_state);

	if (!state || child->tgid == parent->tgid)
		return 0;

	__u64 start_ns = bpf_ktime_get_ns();

	set_member(state, process_id(child), is_member(state, process_id(parent)));
	charge_following(start_ns);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int on_exit(const __u64 *arguments)
{
	struct task_struct *task = (void *)arguments[0];
	struct target_state *state = only_entry(&target_state);

	if (!state || task->signal->live.counter)
		return 0;

	__u64 start_ns = bpf_ktime_get_ns();

	set_member(state, process_id(task), false);
	charge_following(start_ns);
	return 0;
}

struct path_comparison {
	const struct kernel_path *executed;
	const struct kernel_path *wanted;
	bool differs;
};

static long compare_byte(__u64 index, struct path_comparison *paths)
{
	__u64 at = MASKED(index, KERNEL_PATH_BYTES - 1);

	paths->differs = paths->executed->names[at] != paths->wanted->names[at];
	return paths->differs;
}

/* By its path, which also matches the program in a container, or a file that is not there yet. */
INLINE bool is_program(const struct file *file, const struct target_program *program)
{
	struct kernel_path *executed = only_entry(&executed_paths);
	struct path_comparison paths = { executed, &program->path };

	/* Nearly every other exec is told by this alone. */
	if (!executed || BPF_CORE_READ(file, f_path.dentry, d_name.len) != program->name_length)
		return false;
	path_read(executed, (__u64)file);
	if (executed->size != program->path.size)
		return false;
	bpf_loop(executed->size, compare_byte, &paths, 0);
	return !paths.differs;
}

SEC("tp_btf/sched_process_exec")
int on_exec(const __u64 *arguments)
{
	struct task_struct *task = (void *)arguments[0];
	struct target_state *state = only_entry(&target_state);
	__u64 start_ns = bpf_ktime_get_ns();
	const struct file *file = BPF_CORE_READ(task, mm, exe_file);

	if (state &&
	    (is_program(file, &state->programs[0]) || is_program(file, &state->programs[1])))
		set_member(state, process_id(task), true);
	charge_following(start_ns);
	return 0;
}
