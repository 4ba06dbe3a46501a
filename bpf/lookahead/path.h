/* The path that a walk takes: its start, its branches and its end. */
#pragma once

#include "memory.h"

/* Starts at LANE_IP, with nothing left of the last walk. */
INLINE void walk_reset(struct machine *m, __u32 branch_limit, bool mappings_may_change)
{
	m->branch_limit = branch_limit;
	m->answers_clock_calls = false;
	memory_reset(&m->memory, mappings_may_change);
	code_forget(&m->code);
	m->code.may_be_patched = false;
	m->walk.start = m->bits[LANE_IP];
	m->walk.branch_count = 0;
	m->walk.steps = 0;
}

INLINE int walk_branch_to(struct machine *m, __u64 target)
{
	__u32 count = m->walk.branch_count;

	m->walk.branches[MASKED(count, WALK_MAX_BRANCHES - 1)] =
		(struct walk_branch){ m->bits[LANE_IP], target };
	m->walk.branch_count = ++count;
	m->bits[LANE_IP] = target;
	return count < m->branch_limit ? WALK_GOES_ON : WALK_FULL_DEPTH;
}

INLINE void walk_finish(struct machine *m, int reason)
{
	m->walk.end = m->bits[LANE_IP];
	m->walk.reason = reason;
}

/* Whether the walk ended at the target's code, rather than at a limit of ours. */
INLINE bool was_cut_short(const struct walk *walk)
{
	return walk->reason != WALK_FULL_DEPTH && walk->reason < WALK_STEP_LIMIT;
}
