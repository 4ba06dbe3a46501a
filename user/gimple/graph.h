/* A function's flow graph, as GCC sees it at the moment when it applies a .gcda file. */
#pragma once

#include "arch/instruction.h"
#include "gimple/notes.h"
#include "gimple/place.h"

#define NO_SITE (-1)

enum step_kind {
	STEP_WORK,   /* all of a block's plain statements */
	STEP_MARKER, /* the start of a statement; see dwarf/markers.h */
	STEP_CALL,
	/* Each block ends with one of these. */
	STEP_IF,
	STEP_SWITCH, /* or a computed goto */
	STEP_RETURN,
	STEP_GOTO,
};

/* Those of a block follow each other in memory. */
struct step {
	enum step_kind kind;
	int site; /* the index of an indirect call, or NO_SITE */
	uint64_t place;
	struct graph_block *block;
	struct condition condition;
	const char *callee; /* of a direct call */
	GPtrArray *callees; /* struct graph: what may have been inlined here; or NULL */
	bool is_new;	    /* its line is not in the recorded source */
};

/* From one block to another. */
struct way {
	struct graph_block *from; /* NULL for the way into the function */
	struct graph_block *to;
	double odds; /* GCC's guess */

	double seen;	 /* in the binary that is being aligned */
	double observed; /* in all that were accepted */
	/* Instead, at a new branch: what it gets at least, and what it gets unless others object.
	 */
	double floor;
	double hint;
};

struct graph_block {
	struct graph *graph;
	uint32_t index;
	struct step *steps;
	struct step *end;
	/* The true side comes first. After the normal ones come those of exceptions. */
	struct way *ways;
	uint32_t normal_ways;
	uint32_t all_ways;
	const uint64_t *places; /* of its work */
	uint32_t place_count;
};

struct site_target {
	const char *symbol; /* NULL for those that are not known */
	double count;
};

struct call_site {
	const struct graph_block *block; /* NULL if GCC has dropped the call */
	GArray *targets;		 /* struct site_target, or NULL */
};

/* By place: a step, or the end of a block that has work there. */
struct spot {
	uint64_t place;
	const struct step *step;
	bool is_near;
};

struct graph {
	const char *name;
	const struct noted_function *noted;
	struct way entry;
	GArray *blocks; /* these four hold what the blocks point at */
	GArray *steps;
	GArray *ways;
	GArray *places;
	GArray *spots;		  /* struct spot, ordered; NULL until needed */
	GArray *counters;	  /* uint32_t: the block of each */
	GArray *sites;		  /* struct call_site */
	unsigned int value_sites; /* where GCC asks for the most common values */

	/* Of the binary that is being aligned. */
	bool is_edited;
	double found_counts;
	double lost_counts;
};

struct graph *graph_create(void);
void graph_destroy(struct graph *graph);
DEFINE_AUTO_PTR(graph)

/*
 * Sets all pointers, once the arrays are complete. `heads` has the index of the block that each way
 * leads to.
 */
void graph_link(struct graph *graph, const uint32_t *heads);

/* A loop of two calls: first of code that has no graph, and then of `guest`. */
struct graph *graph_create_host(struct graph *guest);

/* The first spot at or after the place. The last one of all has no step. */
const struct spot *graph_spots(struct graph *graph, uint64_t place);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define graph_for_each_spot(spot, graph, where)                   \
	for (const struct spot *spot = graph_spots(graph, where); \
	     spot->step && spot->place == (where); spot++)
/* NOLINTEND(bugprone-macro-parentheses) */

void step_add_callee(struct step *step, struct graph *callee);

/* Notes that an indirect call reached this function so often. */
void step_add_target(const struct step *step, const char *symbol, double count);

static inline bool step_is_branch(const struct step *step)
{
	return step->kind == STEP_IF || step->kind == STEP_SWITCH;
}
