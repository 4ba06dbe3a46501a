/* From what was observed on a graph's ways to whole counts that conserve flow. */
#pragma once

#include "gimple/graph.h"

/* The count of each block, times `scale`. NULL if nothing was observed. The caller frees it. */
int64_t *balance_blocks(const struct graph *graph, double scale);

/* The graph's counters, such that GCC derives no negative count from them. Free them too. */
int64_t *balance_counters(const struct graph *graph, const int64_t *blocks);
