/* A walk: the branches that a thread is about to take, and why no more of them are known. */
#pragma once

#include <linux/types.h>

#define WALK_MAX_BRANCHES 256

enum walk_end {
	WALK_GOES_ON, /* not an end: what a step returns when all is well */
	WALK_FULL_DEPTH,
	WALK_UNKNOWN_CONDITION,
	WALK_UNKNOWN_TARGET,
	WALK_UNKNOWN_STORE, /* its address, that is */
	WALK_SYSTEM_CALL,
	WALK_UNSUPPORTED_INSTRUCTION,
	WALK_FAULT, /* the thread is about to take one */
	WALK_DEVICE_MEMORY,
	WALK_PATCHED_CODE, /* the walk's own stores may have changed the code ahead */
	WALK_TOO_MANY_STORES,
	WALK_SYNCHRONIZATION, /* with other threads, while those may change the mappings */
	WALK_STEP_LIMIT,
	WALK_TIME_LIMIT,
	WALK_NOT_64_BIT, /* no walk at all */
	WALK_ENDS,
};

struct walk_branch {
	__u64 from;
	__u64 to;
};

/* Execution runs straight from `start` to the first branch, and from the last one to `end`. */
struct walk {
	__u64 start;
	__u64 end; /* the first instruction that was not run */
	__u32 branch_count;
	__u32 reason; /* enum walk_end */
	__u64 steps;  /* micro-operations */
	__u64 place;  /* the table's address for the sample itself */
	struct walk_branch branches[WALK_MAX_BRANCHES];
};

/* Fixed before the program is loaded. */
struct walk_limits {
	__u32 depth; /* branches to count */
	__u32 steps; /* micro-operations */
	__u32 time_ns;
	__u32 on_timer; /* as opposed to a counter of branches */
};
_Static_assert(sizeof(struct walk_limits) == 16, "no implicit padding");

#define WALK_TIME_BUCKETS 64
#define WALK_TIME_BUCKET_NS 5000

/* Per CPU, since the program was loaded. */
struct walk_statistics {
	__u64 ends[WALK_ENDS];
	__u64 branches; /* those counted */
	__u64 busy_ns;
	__u64 times[WALK_TIME_BUCKETS]; /* of whole samples; the last bucket has no upper bound */
};
