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
	return (USUAL_WEIGHT * USUAL_COST_PER_BRANCH * depth + random % cost) / cost;
}

/*
 * Where walks end at generated code, what is left of a call decides their length. The weight above
 * would then favour the short way out at each branch. So there a branch is weighted only by how far
 * into the walk it comes, which keeps the odds fair. A falling weight gives a call's first
 * branches, which few walks can have started before, most of their due, and makes deep walks
 * needless.
 */
#define FALLING_DEPTH 64
#define FALLING_SUM 5 /* of 1 / (position + 1), over such a walk */

INLINE __u32 falling_weight(__u64 depth, __u64 position, __u32 random)
{
	return (USUAL_WEIGHT * depth / FALLING_SUM + random % (position + 1)) / (position + 1);
}
