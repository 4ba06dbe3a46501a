/*
 * What each branch of a walk adds to its count.
 *
 * Every tick stands for the same amount of time, however far its walk gets. So a walk's branches
 * are weighted by how many such walks would fit into that time. This gives their share to loops in
 * which walks end early, and takes some from code that is slow for each branch that it takes.
 */
#pragma once

#include "machine.h"

/* The weight in an ordinary walk of full depth. It leaves room for lighter ones. */
#define USUAL_WEIGHT 4

/* A rough model of the thread's own time, in steps. */
#define COST_OF_BRANCH 4
#define COST_OF_DATA_LINE 8
#define USUAL_COST_PER_BRANCH 16
/* For the instruction that ended the walk. It also bounds the weight. */
#define COST_OF_END 12

/* Fractions are rounded by `random`, so that none is lost on average. */
INLINE __u32 walk_weight(const struct machine *m, __u64 depth, bool on_timer, __u32 random)
{
	__u64 cost = m->walk.steps + COST_OF_BRANCH * (__u64)m->walk.branch_count +
		     COST_OF_DATA_LINE * (__u64)m->memory.line_count + COST_OF_END;

	/* A counter's tick stands for a number of branches, which needs no model. */
	if (!on_timer)
		cost = USUAL_COST_PER_BRANCH * ((__u64)m->walk.branch_count + 1);
	/*
	 * Between system calls, a walk's length says only how near the next call its tick fell.
	 * Weighing by that would favour the code before each call, and the short way at each
	 * branch.
	 */
	if (on_timer &&
	    (m->walk.reason == WALK_SYSTEM_CALL || m->walk.reason == WALK_SYNCHRONIZATION))
		cost = USUAL_COST_PER_BRANCH * depth;
	return (USUAL_WEIGHT * USUAL_COST_PER_BRANCH * depth + random % cost) / cost;
}
