/* The program that runs in the PMU's interrupt, and counts the hardware's branch stack. */
#pragma once

#include "places.h"
#include "stack.h"
#include "ticks.h"

/* The file that includes this one says whose code is counted. */
INLINE void stack_places_begin(const struct bpf_perf_event_data *context, __u32 pid, __u64 now_ns);
INLINE __u64 stack_place_of(struct resolver *resolver, __u64 address);

/* A stack is larger than a BPF program's own. */
PRIVATE_ARRAY(stacks, BPF_MAP_TYPE_PERCPU_ARRAY, struct stack);

/* Puts places where its addresses were. */
GLOBAL int stack_resolve(struct stack *stack, __u32 depth)
{
	struct resolver *resolver = only_entry(&resolvers);

#pragma nounroll
	for (__u64 index = 0; stack && index < STACK_MAX_DEPTH; index++) {
		struct perf_branch_entry *entry = &stack->entries[index];

		/* Or the compiler folds the two bounds into one that Linux 6.1 cannot see. */
		barrier_var(depth);
		if (index >= depth)
			break;
		entry->from = stack_place_of(resolver, entry->from);
		entry->to = stack_place_of(resolver, entry->to);
	}
	return 0;
}

SEC("perf_event")
int on_sample(struct bpf_perf_event_data *context)
{
	__u32 pid = sampled_target(context);
	struct stack *stack = only_entry(&stacks);
	struct sample sample;

	if (!pid || !stack || !sample_begin(&sample))
		return 0;

	long size = bpf_read_branch_records(context, stack->entries, sizeof(stack->entries), 0);
	__u32 depth = size > 0 ? (__u64)size / sizeof(stack->entries[0]) : 0;

	stack_places_begin(context, pid, sample.start_ns);
	stack_resolve(stack, depth);
	stack_count(&sample, stack, depth);
	sample_end(&sample);
	return 0; /* no record for user space */
}
