/* Shared by the two halves of the table benchmark. */
#pragma once

#include <linux/types.h>

enum design {
	DESIGN_NOTHING, /* what timing itself costs */
	DESIGN_TABLE,

	DESIGN_RING,
	DESIGNS,
};

/* The hardware's stack is in cache when the interrupt reads it, so copying it is not timed. */
struct bench_call {
	__u64 entries[32][3]; /* struct perf_branch_entry */
	__u32 depth;
	__u32 design;
	__u64 elapsed_ns;
};
