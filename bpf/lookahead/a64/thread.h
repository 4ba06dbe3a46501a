/* From an interrupted A64 thread to the start of its walk. Only for the kernel. */
#pragma once

#include "../kernel_platform.h"
#include "registers.h"
#include "step.h"

/* From arch/arm64/include/asm/thread_info.h: the thread may be using SME. */
#define TIF_SME 27
/* From linux/prctl.h. */
#define SHADOW_STACK_ENABLE 1

#define FIRST_WALK_SLOTS 4096
#define FIRST_WALK_SWITCH_BITS 24

struct thread_info___a64 {
	unsigned long flags;
} CO_RE;

struct thread_struct___a64 {
	unsigned int vl[2];	   /* of SVE, then of SME */
	unsigned int gcs_el0_mode; /* since Linux 6.13 */
} CO_RE;

struct task_struct___a64 {
	struct thread_info___a64 thread_info;
	struct thread_struct___a64 thread;
	unsigned long nvcsw;
	unsigned long nivcsw;
	__u64 start_time;
	__u64 self_exec_id;
} CO_RE;

/* The recorder sets them. */
struct a64_traits traits;

/* By process: a hash of its program's run, above its context switches up to its first walk. */
struct first_walks {
	__u64 slots[FIRST_WALK_SLOTS];
};

PRIVATE_ARRAY(first_walks, BPF_MAP_TYPE_ARRAY, struct first_walks);

/*
 * Whether the kernel's copy of the thread pointer is this program's.
 *
 * A new thread or process gets a true copy. But after an exec, the program sets the register by
 * itself, and the copy is still the old program's until the next context switch. So it counts only
 * once the thread has had a switch since its first walk. If that switch came before the program set
 * the register, the copy is 0, which is unknown too.
 */
GLOBAL int has_own_thread_pointer(void)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	const struct task_struct___a64 *a64 = (void *)task;
	struct first_walks *firsts = only_entry(&first_walks);

	if (task->flags & PF_FORKNOEXEC)
		return true;
	if (!firsts)
		return false;

	__u64 run = (a64->start_time + a64->self_exec_id) * 0x9e3779b97f4a7c15;
	__u64 now = run >> FIRST_WALK_SWITCH_BITS << FIRST_WALK_SWITCH_BITS |
		    (a64->nvcsw + a64->nivcsw) % (1 << FIRST_WALK_SWITCH_BITS);
	volatile __u64 *slot = &firsts->slots[MASKED(task->pid, FIRST_WALK_SLOTS - 1)];
	__u64 first = *slot;

	if (!((first ^ now) >> FIRST_WALK_SWITCH_BITS))
		return first != now;
	*slot = now;
	return false;
}

/* Sets what walk_begin() expects. */
INLINE void thread_copy(struct machine *m, const struct task_struct *task,
			const struct bpf_perf_event_data *context)
{
	const struct task_struct___a64 *a64 = (void *)task;

	interrupted_registers(context, m->bits);
	m->bits[LANE_IP] = interrupted_address(context);
	m->bits[LANE_THREAD_POINTER] = thread_pointer(task) * is_nonzero(has_own_thread_pointer());
	m->traits = traits;
	m->checked_features = bpf_core_field_exists(a64->thread.gcs_el0_mode) &&
			      a64->thread.gcs_el0_mode & SHADOW_STACK_ENABLE;
	/* In SME's streaming mode, which BPF cannot see, vectors have another length. */
	m->scalable_bytes = (__u64)a64->thread.vl[0] * (~a64->thread_info.flags >> TIF_SME & 1);
}
