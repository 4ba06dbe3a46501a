/* Which of a binary's routines came from which of a unit's graphs. */
#pragma once

#include "gcda/drift.h"
#include "gcda/sampled.h"

struct pair {
	const struct routine *routine;
	struct graph *graph;
	bool is_guest; /* LTO inlined the graph's function into the routine */
};

/* A GArray of struct pair, which the caller frees. */
GArray *pairs_find(const struct sampled *sampled, const struct gimple_unit *unit,
		   const struct drift *drift);
