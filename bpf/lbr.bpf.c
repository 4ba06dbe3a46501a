/* The `lbr` source: runs in the PMU's interrupt and counts the hardware's branch stack. */
#include "stack.h"

/* A stack is larger than a BPF program's own. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct stack);
} stacks SEC(".maps");

SEC("perf_event")
int on_sample(struct bpf_perf_event_data *context)
{
	__u32 zero = 0;
	struct stack *stack = bpf_map_lookup_elem(&stacks, &zero);

	if (!stack)
		return 0;

	long size = bpf_read_branch_records(context, stack->entries, sizeof(stack->entries), 0);

	stack_count(stack, size > 0 ? (__u64)size / sizeof(stack->entries[0]) : 0);
	return 0; /* no record for user space */
}
