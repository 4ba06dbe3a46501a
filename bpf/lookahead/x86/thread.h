/* From an interrupted x86-64 thread to the start of its walk. Only for the kernel. */
#pragma once

#include "../kernel_platform.h"
#include "registers.h"
#include "step.h"

/* The recorder fills and freezes it. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct form_table));
} form_table SEC(".maps");

INLINE const struct form_table *platform_form_table(void)
{
	return only_entry(&form_table);
}

/* BPF cannot prefetch, but loads that nothing waits for overlap their cache misses as well. */
GLOBAL int prefetch_forms(void)
{
	const struct form_table *table = platform_form_table();

	for (int i = 0; table && i < COMMON_OPCODES; i++) {
		const struct common_opcode *common = &table->common[i];

		(void)*(const volatile __u8 *)&table->heads[common->row][common->opcode];
		(void)*(const volatile __u8 *)form_at(table, common->first_slot);
	}
	return 0;
}

/* Sets what walk_begin() expects. */
INLINE void thread_copy(struct machine *m, const struct task_struct *task,
			const struct bpf_perf_event_data *context)
{
	prefetch_forms();
	interrupted_registers(context, m->bits);
	m->bits[LANE_IP] = interrupted_address(context);
	m->bits[LANE_FS_BASE] = thread_pointer(task);
}
