#include "gimple/graph.h"

/* Of one call. Any further ones count as unknown. */
#define MAX_TARGETS 256

struct graph *graph_create(void)
{
	struct graph *graph = g_new0(struct graph, 1);

	graph->blocks = array_create(struct graph_block);
	graph->steps = array_create(struct step);
	graph->ways = array_create(struct way);
	graph->places = array_create(uint64_t);
	graph->counters = array_create(uint32_t);
	graph->sites = g_array_new(false, true, sizeof(struct call_site));
	return graph;
}

void graph_destroy(struct graph *graph)
{
	if (!graph)
		return;
	array_for_each(struct step, step, graph->steps)
		g_clear_pointer(&step->callees, g_ptr_array_unref);
	array_for_each(struct call_site, site, graph->sites)
		g_clear_pointer(&site->targets, g_array_unref);
	g_array_unref(graph->blocks);
	g_array_unref(graph->steps);
	g_array_unref(graph->ways);
	g_array_unref(graph->places);
	g_array_unref(graph->counters);
	g_array_unref(graph->sites);
	g_clear_pointer(&graph->spots, g_array_unref);
	g_free(graph);
}

static struct step *link_steps(struct graph_block *block, struct step *step)
{
	struct graph *graph = block->graph;

	for (block->steps = step;; step++) {
		step->block = block;
		if (step->site != NO_SITE)
			g_array_index(graph->sites, struct call_site, step->site).block = block;
		if (step->kind >= STEP_IF)
			break;
	}
	block->end = step;
	return step + 1;
}

void graph_link(struct graph *graph, const uint32_t *heads)
{
	struct graph_block *blocks = (struct graph_block *)(void *)graph->blocks->data;
	struct step *step = (struct step *)(void *)graph->steps->data;
	unsigned int ways = 0, places = 0;

	graph->entry = (struct way){ .to = blocks, .odds = 1 };
	array_for_each(struct graph_block, block, graph->blocks) {
		block->graph = graph;
		block->index = block - blocks;
		step = link_steps(block, step);
		if (block->place_count)
			block->places = &g_array_index(graph->places, uint64_t, places);
		places += block->place_count;
		if (block->all_ways)
			block->ways = &g_array_index(graph->ways, struct way, ways);
		for (uint32_t i = 0; i < block->all_ways; i++) {
			block->ways[i].from = block;
			block->ways[i].to = &blocks[heads[ways++]];
		}
	}
}

struct graph *graph_create_host(struct graph *guest)
{
	struct step steps[] = { { STEP_CALL, NO_SITE },
				{ STEP_CALL, NO_SITE },
				{ STEP_GOTO, NO_SITE } };
	struct graph *host = graph_create();

	step_add_callee(&steps[1], guest);
	g_array_append_vals(host->steps, steps, G_N_ELEMENTS(steps));
	g_array_append_vals(host->ways, &(struct way){ .odds = 1 }, 1);
	g_array_append_vals(host->blocks, &(struct graph_block){ .normal_ways = 1, .all_ways = 1 },
			    1);
	graph_link(host, &(uint32_t){ 0 });
	return host;
}

static void add_spot(GArray *spots, uint64_t place, const struct step *step, bool is_near)
{
	struct spot spot = { place, step, is_near };

	g_array_append_val(spots, spot);
}

static GArray *list_spots(const struct graph *graph)
{
	GArray *spots = array_create(struct spot);

	array_for_each(const struct step, step, graph->steps) {
		if (step->kind == STEP_WORK || step->kind == STEP_GOTO)
			continue;
		/* A return is found without its place, which is often that of another. */
		add_spot(spots, step->kind == STEP_RETURN ? 0 : step->place, step, false);
		for (uint32_t i = 0; step_is_branch(step) && i < step->block->place_count; i++)
			add_spot(spots, step->block->places[i], step, true);
	}
	g_array_sort(spots, address_compare);
	add_spot(spots, UINT64_MAX, NULL, false);
	return spots;
}

const struct spot *graph_spots(struct graph *graph, uint64_t place)
{
	if (!graph->spots)
		graph->spots = list_spots(graph);
	return &g_array_index(graph->spots, struct spot, address_lower_bound(graph->spots, place));
}

void step_add_callee(struct step *step, struct graph *callee)
{
	if (!step->callees)
		step->callees = g_ptr_array_new();
	if (!g_ptr_array_find(step->callees, callee, NULL))
		g_ptr_array_add(step->callees, callee);
}

void step_add_target(const struct step *step, const char *symbol, double count)
{
	struct call_site *site =
		&g_array_index(step->block->graph->sites, struct call_site, step->site);

	if (!site->targets)
		site->targets = array_create(struct site_target);
	array_for_each(struct site_target, target, site->targets) {
		if (!g_strcmp0(target->symbol, symbol)) {
			target->count += count;
			return;
		}
	}
	if (symbol && site->targets->len >= MAX_TARGETS)
		step_add_target(step, NULL, count);
	else
		g_array_append_vals(site->targets, &(struct site_target){ symbol, count }, 1);
}
