/* Counting a hardware branch stack. */
#pragma once

#include <linux/perf_event.h>

#include "sample.h"

#define STACK_MAX_DEPTH 32

/* See cpu_doubles_newest_branch(). */
const volatile bool skips_newest_entry;

struct stack {
	struct perf_branch_entry
		entries[STACK_MAX_DEPTH]; /* newest first, with places for addresses */
};

/*
 * A plain loop, not bpf_loop(): a call for each entry would cost more than counting it, and would
 * keep the entries' cache misses from overlapping.
 */
static __always_inline void stack_count(const struct sample *sample, const struct stack *stack,
					__u32 depth)
{
	__u64 newer_from = PLACE_NONE;

#pragma nounroll
	for (__u64 index = skips_newest_entry; index < STACK_MAX_DEPTH; index++) {
		const struct perf_branch_entry *entry = &stack->entries[index];

		/* Or the compiler folds the two bounds into one that Linux 6.1 cannot see. */
		barrier_var(depth);
		if (index >= depth)
			break;
		/* AMD also reports branches that never retired. The run goes on past them. */
		if (entry->spec == PERF_BR_SPEC_WRONG_PATH)
			continue;

		/* A transaction's abort is no branch of the program, just as an interrupt is none.
		 */
		__u64 from = entry->abort ? PLACE_KERNEL : entry->from;
		__u64 to = entry->to;
		__u32 run =
			newer_from == PLACE_NONE ? TABLE_RUN_SAMPLE : sample_run(to, newer_from);

		sample_count(sample, from, to, run, entry->mispred);
		newer_from = from;
	}
	if (newer_from == PLACE_NONE)
		sample_count(sample, PLACE_NONE, PLACE_VOID, TABLE_RUN_SAMPLE, 0);
}
