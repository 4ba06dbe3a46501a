/*
 * Aligning one routine with the graphs. Each anchor gets labels: the steps that it may stand for.
 * Links join the anchors. One label is chosen for each, so that the paths along the links cost
 * least, and each link's count is then credited to its path.
 */
#pragma once

#include "gcda/drift.h"
#include "gcda/pathfinder.h"

enum sense {
	SENSE_NONE,
	SENSE_JUMPS_IF_TRUE,
	SENSE_JUMPS_IF_FALSE,
	SENSE_INSIDE, /* the anchor is somewhere in the step's callee, which has no graph */
};

struct label {
	struct state *state; /* NULL for the entry */
	enum sense sense;
	double cost;
};

struct junction {
	const struct anchor *anchor; /* NULL for the entry and the exit */
	GArray *labels;		     /* none if the graphs have no place for it */
	GPtrArray *states;	     /* of those labels */
	struct label chosen;
};

struct link {
	struct junction *source;
	struct junction *target; /* NULL if it is not known */
	bool has_jumped;
	double count;
	struct clues clues; /* at the places of the new source */
};

struct puzzle {
	const struct routine *routine;
	const struct gimple_unit *unit;
	const struct drift *drift;
	struct graph *root;  /* the routine's own graph, or a host */
	struct graph *guest; /* in a host, or NULL */
	struct pathfinder *finder;
	GArray *junctions; /* one for each anchor, and then the entry and the exit */
	GArray *links;
};

static inline struct junction *puzzle_junction(const struct puzzle *puzzle, uint32_t index)
{
	return &g_array_index(puzzle->junctions, struct junction, index);
}

static inline struct junction *puzzle_entry(const struct puzzle *puzzle)
{
	return puzzle_junction(puzzle, puzzle->routine->anchors->len);
}

static inline struct junction *puzzle_exit(const struct puzzle *puzzle)
{
	return puzzle_entry(puzzle) + 1;
}

static inline bool labels_are_equal(struct label a, struct label b)
{
	return a.state == b.state && a.sense == b.sense;
}

/*
 * Adds the routine's counts to the ways of `graph`, and of all that was inlined into it. A guest is
 * not the routine itself, but inlined into it by LTO. Each graph notes how much found its place.
 */
void puzzle_solve(const struct routine *routine, struct graph *graph, bool is_guest,
		  const struct gimple_unit *unit, const struct drift *drift);

/* NULL if the unit has none for that function. */
struct graph *graph_of_inlining(const struct gimple_unit *unit, const struct drift *drift,
				const struct inlining *inlining);
