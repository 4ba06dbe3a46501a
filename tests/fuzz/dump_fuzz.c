/* libFuzzer target for the reader of GCC's dumps. Any graph that it accepts is searched and
 * balanced. */
#include "gcda/balance.h"
#include "gcda/pathfinder.h"
#include "gimple/dump.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void use(struct graph *graph)
{
	auto_ptr(pathfinder) finder = pathfinder_create();
	struct clues clues;
	double observed = 0;

	clues_init(&clues);
	pathfinder_run(finder,
		       &(struct query){ .root = graph, .clues = &clues, .wants_all = true });
	clues_deinit(&clues);
	graph_spots(graph, 0);
	array_for_each(struct way, way, graph->ways)
		way->observed = observed = fmod(7 * observed + 5, 13);

	g_autofree int64_t *blocks = balance_blocks(graph, 1);

	array_for_each(const uint32_t, block, graph->counters)
		g_assert(!blocks || blocks[*block] >= 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GStringChunk) names = g_string_chunk_new(256);
	g_autoptr(GPtrArray) graphs = g_ptr_array_new_with_free_func(graph_free);
	g_autoptr(GError) error = NULL;
	FILE *file = fmemopen((void *)data, size, "r");
	struct sketch sketch;

	sketch_init(&sketch);

	bool ok = dump_read(file, names, &sketch, graphs, &error);

	g_assert(ok == !error);
	for (unsigned int i = 0; ok && i < graphs->len; i++)
		use(graphs->pdata[i]);
	sketch_order(&sketch);
	sketch_deinit(&sketch);
	fclose(file);
	return 0;
}
