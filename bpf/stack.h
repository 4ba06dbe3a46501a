/* Counting a hardware branch stack. */
#pragma once

#include <linux/perf_event.h>

#include "sample.h"

#define STACK_MAX_DEPTH 32

struct stack {
	struct perf_branch_entry entries[STACK_MAX_DEPTH]; /* newest first */
	/*
	 * TABLE_ADDRESS_NONE until an entry has been counted. It lives in a map because Linux 6.1
	 * verifies a bpf_loop() callback for its first call only, and would take a value on the
	 * BPF stack for a constant and delete the code that the later calls need.
	 */
	__u64 newer_from;
};

struct stack_cursor {
	struct sample sample;
	struct stack *stack;
};

static long stack_count_entry(__u64 index, struct stack_cursor *cursor)
{
	struct stack *stack = cursor->stack;
	const struct perf_branch_entry *entry = &stack->entries[index % STACK_MAX_DEPTH];

	/* AMD also reports branches that never retired. The run goes on past them. */
	if (entry->spec == PERF_BR_SPEC_WRONG_PATH)
		return 0;

	/* A transaction's abort is no branch of the program, just as an interrupt is none. */
	__u64 from = entry->abort ? TABLE_ADDRESS_KERNEL
				  : image_classify(cursor->sample.image, entry->from);
	__u64 to = image_classify(cursor->sample.image, entry->to);
	__u32 run = stack->newer_from == TABLE_ADDRESS_NONE ? TABLE_RUN_SAMPLE
							    : sample_run(to, stack->newer_from);

	sample_count(&cursor->sample, from, to, run, entry->mispred);
	stack->newer_from = from;
	return 0;
}

static __always_inline void stack_count(struct stack *stack, __u32 depth)
{
	struct stack_cursor cursor = { .stack = stack };

	if (!sample_begin(&cursor.sample))
		return;
	stack->newer_from = TABLE_ADDRESS_NONE;
	bpf_loop(depth, stack_count_entry, &cursor, 0);
	if (stack->newer_from == TABLE_ADDRESS_NONE)
		cursor.sample.slice->header.lost[TABLE_LOSS_NO_STACK]++;
	sample_end(&cursor.sample);
}
