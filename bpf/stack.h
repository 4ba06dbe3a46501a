/* Counting a hardware branch stack. */
#pragma once

#include <linux/perf_event.h>

#include "sample.h"

#define STACK_MAX_DEPTH 32

struct stack {
	struct perf_branch_entry entries[STACK_MAX_DEPTH]; /* newest first */
};

struct stack_cursor {
	struct sample sample;
	const struct stack *stack;
	__u64 newer_from; /* TABLE_ADDRESS_NONE until an entry has been counted */
};

static long stack_count_entry(__u64 index, struct stack_cursor *cursor)
{
	const struct perf_branch_entry *entry = &cursor->stack->entries[index % STACK_MAX_DEPTH];

	/* AMD also reports branches that never retired. The run goes on past them. */
	if (entry->spec == PERF_BR_SPEC_WRONG_PATH)
		return 0;

	/* A transaction's abort is no branch of the program, just as an interrupt is none. */
	__u64 from = entry->abort ? TABLE_ADDRESS_KERNEL
				  : image_classify(cursor->sample.image, entry->from);
	__u64 to = image_classify(cursor->sample.image, entry->to);
	__u32 run = cursor->newer_from == TABLE_ADDRESS_NONE ? TABLE_RUN_SAMPLE
							     : sample_run(to, cursor->newer_from);

	sample_count(&cursor->sample, from, to, run, entry->mispred);
	cursor->newer_from = from;
	return 0;
}

static __always_inline void stack_count(const struct stack *stack, __u32 depth)
{
	struct stack_cursor cursor = { .stack = stack, .newer_from = TABLE_ADDRESS_NONE };

	if (!sample_begin(&cursor.sample))
		return;
	bpf_loop(depth, stack_count_entry, &cursor, 0);
	if (cursor.newer_from == TABLE_ADDRESS_NONE)
		cursor.sample.slice->header.lost[TABLE_LOSS_NO_STACK]++;
	sample_end(&cursor.sample);
}
