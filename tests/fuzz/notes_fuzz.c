/* libFuzzer target for the reader of .gcno files. Any graph that it accepts must take counts. */
#include "gcda/balance.h"

#define BLOCKS 3

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void count(const struct noted_function *function)
{
	auto_ptr(graph) graph = graph_create();

	graph->noted = function;
	for (uint32_t i = 0; i < function->counters; i++)
		g_array_append_vals(graph->counters, &(uint32_t){ i % BLOCKS }, 1);

	g_autofree int64_t *counters = balance_counters(graph, (int64_t[BLOCKS]){ 7, 1000, 0 });
	g_autofree int64_t *arcs = noted_function_solve(function, counters);

	for (uint32_t i = 0; i < function->arcs->len; i++)
		g_assert(arcs[i] >= 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
	g_autoptr(GError) error = NULL;
	auto_ptr(notes) notes = NULL;
	bool ok = notes_parse(bytes, &notes, &error);

	g_assert(ok ? notes && !error : error && !notes);
	for (unsigned int i = 0; ok && i < notes->functions->len; i++)
		count(notes->functions->pdata[i]);
	return 0;
}
