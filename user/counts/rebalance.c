/*
 * Ticks land where time is spent, so slow code is counted too often. But the odds at each branch are
 * nearly unbiased, and they imply the counts. So each walk is continued, on paper, by those odds:
 * counts drain out of code that more walks leave than enter, as slow code is.
 *
 * The graph has a node for each branch (from, to), and one for each place that branches leave from.
 * An edge (from, to, next) leads from the branch (from, to) to the place `next`.
 */
#include "counts/rebalance.h"

#include <math.h>
#include <stdlib.h>

#define NOWHERE UINT32_MAX

struct branch {
	struct edge key; /* `next` is unused */
	uint32_t first_edge, end_edge;
	uint32_t source;
	double observed;
	double with_known_run;
	double count;
};

struct place {
	uint64_t from;
	double observed; /* branches that leave it */
	double arriving;
};

struct graph {
	GArray *branches;
	GArray *places;
	uint32_t *place_of_edge;
};

static int compare_places(const void *a, const void *b)
{
	return COMPARE(((const struct place *)a)->from, ((const struct place *)b)->from);
}

static uint32_t find_place(const struct graph *graph, uint64_t from)
{
	unsigned int index;

	return g_array_binary_search(graph->places, &(struct place){ from }, compare_places, &index) ? index : NOWHERE;
}

#define LAST(array, type) (&g_array_index(array, type, (array)->len - 1))

static void build(struct graph *graph, const GArray *edges)
{
	for (uint32_t i = 0; i < edges->len; i++) {
		const struct weighed_edge *edge = &g_array_index(edges, struct weighed_edge, i);
		bool new_place = !i || edge[-1].edge.from != edge->edge.from;

		if (new_place)
			g_array_append_vals(graph->places, &(struct place){ edge->edge.from }, 1);
		if (new_place || edge[-1].edge.to != edge->edge.to)
			g_array_append_vals(graph->branches, &(struct branch){ edge->edge, i, i, graph->places->len - 1 }, 1);
		LAST(graph->places, struct place)->observed += edge->count;
		LAST(graph->branches, struct branch)->observed += edge->count;
		LAST(graph->branches, struct branch)->end_edge++;
	}
	array_for_each(struct branch, branch, graph->branches) {
		branch->count = branch->observed;
		for (uint32_t i = branch->first_edge; i < branch->end_edge; i++) {
			const struct weighed_edge *edge = &g_array_index(edges, struct weighed_edge, i);
			uint32_t place = edge->edge.to == EDGE_OUTSIDE ? find_place(graph, EDGE_OUTSIDE) : edge->edge.next == EDGE_NONE ? NOWHERE : find_place(graph, edge->edge.next);

			graph->place_of_edge[i] = place;
			if (place != NOWHERE)
				branch->with_known_run += edge->count;
		}
	}
}

void weighed_rebalance(struct weighed *weighed)
{
	GArray *edges = weighed->edges;
	g_autoptr(GArray) branches = g_array_new(0, 0, sizeof(struct branch));
	g_autoptr(GArray) places = g_array_new(0, 0, sizeof(struct place));
	g_autofree uint32_t *place_of_edge = g_new(uint32_t, edges->len);
	struct graph graph = { branches, places, place_of_edge };
	double horizon = atof(getenv("H") ?: "200");
	double damp = atof(getenv("K") ?: "0");
	double total = 0;

	if (weighed->addresses_only)
		return;
	build(&graph, edges);
	array_for_each(struct branch, b, branches)
		total += b->observed;
	for (int round = 0; round < 4 * horizon; round++) {
		double moved = 0;

		array_for_each(struct place, p, places)
			p->arriving = 0;
		array_for_each(struct branch, b, branches) {
			for (uint32_t i = b->first_edge; i < b->end_edge; i++) {
				if (place_of_edge[i] == NOWHERE)
					continue;
				double flow = b->count * g_array_index(edges, struct weighed_edge, i).count / (b->with_known_run + damp) * (1 - 1 / horizon);
				g_array_index(places, struct place, place_of_edge[i]).arriving += flow;
				moved += flow;
			}
		}
		array_for_each(struct branch, b, branches) {
			struct place *p = &g_array_index(places, struct place, b->source);

			b->count = p->arriving * b->observed / p->observed + (total - moved) * b->observed / total;
		}
	}
	array_for_each(struct branch, b, branches)
		for (uint32_t i = b->first_edge; i < b->end_edge; i++) {
			struct weighed_edge *e = &g_array_index(edges, struct weighed_edge, i);
			e->count = llround(16.0 * e->count * b->count / b->observed);
		}
}
