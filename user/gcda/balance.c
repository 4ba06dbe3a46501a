#include "gcda/balance.h"

#include <math.h>

#include "gcda/connection.h"

/* A count's error grows with its root. Even a count of 0 has some. */
#define SMALLEST_VARIANCE 10
/* A path is more often lost than invented. */
#define WEIGHT_OF_LOWERING 2

/* These are multiples of the trust in a function's highest count. */
#define COST_OF_FREE_WAY 1e-4
#define COST_OF_UNLIKELY_WAY 1e-2 /* times the logarithm of its odds */
#define COST_OF_DENYING_A_HINT 0.2

#define LOWEST_ODDS 1e-4
#define COST_OF_BREAKING_A_FLOOR 10
#define COST_OF_FAKE_ARC 1e-6

/* The single runs that connect a function's loops must weigh little, but not round to nothing. */
#define MAX_RATIO_TO_SINGLE_RUN (1 << 16)

/* No sum over all arcs overflows. */
#define MAX_COUNT 1e12

struct builder {
	const struct graph *graph;
	double scale;
	GArray *pipes;
	bool *is_normal; /* whether a block can be reached without an exception */
	bool *is_wanted;
	uint32_t entry;
	uint32_t exit;
	double least_trust;
};

static void find_normal_blocks(const struct builder *builder)
{
	g_autoptr(GPtrArray) pending = g_ptr_array_new();

	g_ptr_array_add(pending, builder->graph->entry.to);
	builder->is_normal[0] = true;
	for (unsigned int i = 0; i < pending->len; i++) {
		const struct graph_block *block = pending->pdata[i];

		for (uint32_t way = 0; way < block->normal_ways; way++) {
			if (!builder->is_normal[block->ways[way].to->index])
				g_ptr_array_add(pending, block->ways[way].to);
			builder->is_normal[block->ways[way].to->index] = true;
		}
	}
}

static double trust_in(double count)
{
	return 1 / sqrt(count + SMALLEST_VARIANCE);
}

static void add_pipe(const struct builder *builder, struct pipe pipe, double count)
{
	pipe.wanted = llround(MIN(count * builder->scale, MAX_COUNT));
	g_array_append_val(builder->pipes, pipe);
}

static void add_free_pipe(const struct builder *builder, uint32_t from, uint32_t to)
{
	add_pipe(builder, (struct pipe){ from, to, 0, COST_OF_FREE_WAY * builder->least_trust }, 0);
}

static void add_way(const struct builder *builder, const struct way *way, bool is_evidence)
{
	struct pipe pipe = { way->from ? way->from->index : builder->entry, way->to->index };

	builder->is_wanted[pipe.to] |= way->observed >= 1;
	if (is_evidence) {
		pipe.cost_of_more = trust_in(way->observed);
		pipe.cost_of_less = WEIGHT_OF_LOWERING * pipe.cost_of_more;
		add_pipe(builder, pipe, way->observed);
		return;
	}
	pipe.cost_of_more =
		builder->least_trust *
		(COST_OF_FREE_WAY - COST_OF_UNLIKELY_WAY * log(MAX(way->odds, LOWEST_ODDS)));
	pipe.cost_of_less = builder->least_trust * COST_OF_DENYING_A_HINT;
	add_pipe(builder, pipe, way->hint);
	pipe.cost_of_less = COST_OF_BREAKING_A_FLOOR;
	if (way->floor > 0)
		add_pipe(builder, pipe, way->floor);
}

/* Paths can end anywhere, so only what they chose at a branch is evidence, and what was caught. */
static void add_block(const struct builder *builder, const struct graph_block *block,
		      bool has_caught)
{
	double observed = 0;

	for (uint32_t i = 0; i < block->normal_ways; i++)
		observed += block->ways[i].observed;
	for (uint32_t i = 0; i < (has_caught ? block->all_ways : block->normal_ways); i++)
		add_way(builder, &block->ways[i],
			i < block->normal_ways && observed > 0 &&
				(block->normal_ways > 1 || !builder->is_normal[block->index]));
	if (!block->normal_ways)
		add_free_pipe(builder, block->index, builder->exit);
}

int64_t *balance_blocks(const struct graph *graph, double scale)
{
	uint32_t blocks = graph->blocks->len, nodes = blocks + 2;
	g_autoptr(GArray) pipes = array_create(struct pipe);
	g_autofree bool *is_normal = g_new0(bool, blocks), *is_wanted = g_new0(bool, nodes);
	struct builder builder = { graph, scale, pipes, is_normal, is_wanted, blocks, blocks + 1 };
	double highest = graph->entry.observed;
	bool has_caught = false;

	find_normal_blocks(&builder);
	array_for_each(const struct way, way, graph->ways) {
		highest = MAX(highest, way->observed);
		has_caught |= way->observed > 0 && !is_normal[way->from->index];
	}
	if (highest < 1)
		return NULL;
	builder.least_trust = trust_in(highest);
	add_way(&builder, &graph->entry, true);
	array_for_each(const struct graph_block, block, graph->blocks)
		add_block(&builder, block, has_caught);
	add_free_pipe(&builder, builder.exit, builder.entry);
	circulation_solve(pipes, nodes);
	g_array_set_size(pipes, pipes->len - 1);
	connect_flow(pipes, nodes, builder.entry, builder.exit, is_wanted,
		     1 + llround(MIN(highest * scale, MAX_COUNT)) / MAX_RATIO_TO_SINGLE_RUN);

	int64_t *counts = g_new0(int64_t, nodes);

	array_for_each(const struct pipe, pipe, pipes)
		counts[pipe->to] += pipe->flow;
	return counts;
}

/* GCC's graph also has arcs for calls that do not return, and lacks those of a computed goto. */
int64_t *balance_counters(const struct graph *graph, const int64_t *blocks)
{
	const struct noted_function *noted = graph->noted;
	int64_t *counters = g_new(int64_t, noted->counters);

	for (uint32_t i = 0; i < noted->counters; i++)
		counters[i] = blocks[g_array_index(graph->counters, uint32_t, i)];

	g_autofree int64_t *derived = noted_function_solve(noted, counters);
	g_autoptr(GArray) pipes = array_create(struct pipe);

	array_for_each(const struct noted_arc, arc, noted->arcs) {
		int64_t count = CLAMP(derived[pipes->len], 0, (int64_t)MAX_COUNT);
		double cost = arc->is_fake ? COST_OF_FAKE_ARC : trust_in((double)count);

		g_array_append_vals(pipes, &(struct pipe){ arc->from, arc->to, count, cost, cost },
				    1);
	}
	g_array_append_vals(pipes, &(struct pipe){ NOTED_EXIT, NOTED_ENTRY }, 1);
	circulation_solve(pipes, noted->blocks);
	for (uint32_t i = 0, counter = 0; i < noted->arcs->len; i++) {
		if (g_array_index(noted->arcs, struct noted_arc, i).is_counted)
			counters[counter++] = g_array_index(pipes, struct pipe, i).flow;
	}
	return counters;
}
