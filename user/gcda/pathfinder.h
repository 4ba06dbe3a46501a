/* The paths through the graphs that best explain a stretch of machine code. */
#pragma once

#include <math.h>

#include "gcda/routine.h"

/* What each disagreement between the machine code and a path costs. */
#define COST_OF_EXTRA_MARKER 1.5 /* times its weight */
#define COST_OF_LOST_CALL 3.0
#define COST_OF_OPEN_END 8.0

#define MAX_INLINE_DEPTH 12

/* A step, as reached through calls that GCC inlined only after the moment that the graphs show. */
struct state {
	struct state *caller; /* at such a call; or NULL */
	const struct step *step;
	unsigned int depth;

	/* For pathfinder.c. */
	struct state **onward;
	uint64_t visit_stamp;
	uint64_t goal_stamp;
	uint32_t first_slot;
};

struct hop {
	struct way *way;
	const struct step *call; /* if the way enters its callee */
};

struct path {
	double cost;
	unsigned int extra_markers;
	GArray *hops; /* struct hop; NULL if there is no such path */
};

struct query {
	struct state *from; /* that the paths leave; NULL for the entry of `root` */
	struct graph *root;
	const struct way *side; /* the only one to leave it by; or NULL */
	const struct clues *clues;
	double max_marker_weight;
	struct state *const *goals;
	unsigned int goal_count;
	bool wants_all; /* that can be reached, and not only the goals */
	const struct way *banned;
};

struct pathfinder *pathfinder_create(void);
void pathfinder_destroy(struct pathfinder *finder);
DEFINE_AUTO_PTR(pathfinder)

/* There is one for each pair. */
struct state *pathfinder_state(struct pathfinder *finder, struct state *caller,
			       const struct step *step);

/* What follows tells of the latest run. A NULL goal stands for a path that ends anywhere. */
void pathfinder_run(struct pathfinder *finder, const struct query *query);

/* INFINITY if it was not reached. */
double pathfinder_cost(const struct pathfinder *finder, const struct state *goal);

/* The caller frees its hops. */
struct path pathfinder_path(const struct pathfinder *finder, const struct state *goal);

/* The struct state that were reached with all markers behind them. */
const GPtrArray *pathfinder_reached(const struct pathfinder *finder);

/* Whether all runs together have passed their limit. Later ones then find nothing. */
bool pathfinder_is_exhausted(const struct pathfinder *finder);
