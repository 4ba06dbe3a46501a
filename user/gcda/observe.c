#include "gcda/observe.h"

#include "gcda/pairing.h"
#include "gcda/puzzle.h"

/* Of a function's counts. With less, it gets none rather than wrong ones. */
#define MIN_FOUND_SHARE 0.25
#define MIN_FOUND_SHARE_AFTER_EDIT 0.5

/* Nothing says how new code runs. So that it is not taken for cold, it gets this much of a guess.
 */
#define SHARE_OF_GUESS 0.4
#define MAX_BLOCKS_TO_NEXT_BRANCH 32

static double sum_seen(const struct graph_block *block)
{
	double sum = 0;

	for (uint32_t i = 0; i < block->normal_ways; i++)
		sum += block->ways[i].seen;
	return sum;
}

static bool ends_in_new_branch(const struct graph_block *block)
{
	return block->end->is_new && block->normal_ways > 1;
}

static struct graph_block *next_branch(struct graph_block *block)
{
	for (int i = 0; i < MAX_BLOCKS_TO_NEXT_BRANCH && block->normal_ways == 1; i++)
		block = block->ways->to;
	return block;
}

/* Which way a path took at a new branch is weak evidence, since no anchor showed it. */
static void guess_new_branches(const struct graph *graph)
{
	g_autofree double *arriving = g_new0(double, graph->blocks->len);
	g_autoptr(GPtrArray) pending = g_ptr_array_new();

	array_for_each(struct graph_block, block, graph->blocks) {
		if (ends_in_new_branch(block) && (arriving[block->index] = sum_seen(block)) > 0)
			g_ptr_array_add(pending, block);
	}
	for (unsigned int i = 0; i < pending->len; i++) {
		const struct graph_block *block = pending->pdata[i];
		bool was_passed = sum_seen(block) > 0;

		for (struct way *way = block->ways; way < block->ways + block->normal_ways; way++) {
			double guess = arriving[block->index] * way->odds;
			struct graph_block *next = next_branch(way->to);

			way->floor += SHARE_OF_GUESS * guess;
			way->hint += (1 - SHARE_OF_GUESS) * (was_passed ? way->seen : guess);
			way->seen = 0;
			if (guess > 0 && ends_in_new_branch(next) && !arriving[next->index]) {
				arriving[next->index] = guess;
				g_ptr_array_add(pending, next);
			}
		}
	}
}

static void settle_way(struct way *way, bool is_accepted)
{
	way->observed += is_accepted ? way->seen : 0;
	way->seen = 0;
}

static void settle(struct graph *graph, struct observation *observation)
{
	double all = graph->found_counts + graph->lost_counts;
	bool is_accepted = graph->found_counts >=
			   all * (graph->is_edited ? MIN_FOUND_SHARE_AFTER_EDIT : MIN_FOUND_SHARE);

	if (is_accepted && graph->is_edited)
		guess_new_branches(graph);
	settle_way(&graph->entry, is_accepted);
	array_for_each(struct way, way, graph->ways)
		settle_way(way, is_accepted);
	observation->all += all;
	observation->aligned += is_accepted ? graph->found_counts : 0;
	graph->found_counts = graph->lost_counts = 0;
}

void observe_unit(struct gimple_unit *unit, const struct sampled *sampled,
		  struct observation *observation)
{
	auto_ptr(drift) drift = drift_create(&sampled->sketch, unit);
	g_autoptr(GArray) pairs = pairs_find(sampled, unit, drift);

	array_for_each(const struct pair, pair, pairs)
		puzzle_solve(pair->routine, pair->graph, pair->is_guest, unit, drift);
	ptr_array_for_each(struct graph, graph, unit->graphs)
		settle(graph, observation);
}
