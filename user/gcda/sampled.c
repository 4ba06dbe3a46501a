#include "gcda/sampled.h"

#include "gcda/cut.h"
#include "gimple/unit.h"
#include "profile/naming.h"

void sampled_destroy(struct sampled *sampled)
{
	if (!sampled)
		return;
	g_hash_table_unref(sampled->units);
	g_hash_table_unref(sampled->by_unit);
	g_hash_table_unref(sampled->by_symbol);
	g_ptr_array_unref(sampled->routines);
	sketch_deinit(&sampled->sketch);
	g_string_chunk_free(sampled->names);
	g_free(sampled);
}

static void list_once(GHashTable *map, const char *key, struct routine *routine)
{
	const GPtrArray *list = g_hash_table_lookup(map, key);

	if (!list || list->pdata[list->len - 1] != routine)
		string_map_append(map, key, routine);
}

static void list_by_symbol(struct sampled *sampled, const char *symbol, struct routine *routine)
{
	g_autofree char *stem = naming_stem(symbol);

	list_once(sampled->by_symbol, stem, routine);
}

static void add_routine(struct sampled *sampled, const struct quarry *quarry,
			const struct function *function)
{
	const struct symbols *symbols = quarry->program->symbols;
	struct routine *routine = cut_routine(quarry, function);

	if (!routine)
		return;
	g_ptr_array_add(sampled->routines, routine);
	list_by_symbol(sampled, routine->symbol, routine);
	for (const struct symbol *symbol = symbols_first_at(symbols, function_entry(function));
	     symbol; symbol = symbols_next_alias(symbols, symbol))
		list_by_symbol(sampled, symbol->name, routine);
	ptr_array_for_each(const struct inlining, inlining, routine->inlinings) {
		if (inlining->unit && (!inlining->caller || inlining_is_guest(inlining)))
			list_once(sampled->by_unit, inlining->unit, routine);
	}
	array_for_each(const struct anchor, anchor, routine->anchors)
		sampled->hottest = MAX(sampled->hottest, anchor->count);
}

static GArray *list_arrivals(const struct flow *flow)
{
	GArray *arrivals = array_create(struct flow_count);

	array_for_each(const struct flow_count, branch, flow->branches)
		flow_append(arrivals, branch->to, branch->from, branch->count);
	g_array_sort(arrivals, address_compare);
	return arrivals;
}

static GHashTable *list_units(const struct dwarf_index *index)
{
	g_autoptr(GPtrArray) names = dwarf_index_unit_names(index);
	GHashTable *stems = string_set_create();

	ptr_array_for_each(const char, name, names)
		g_hash_table_add(stems, file_stem(name));
	return stems;
}

struct sampled *sampled_create(const struct binary *binary, const struct symbolizer *symbolizer)
{
	struct sampled *sampled = g_new0(struct sampled, 1);
	g_autoptr(GArray) arrivals = list_arrivals(symbolizer_flow(symbolizer));
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);

	sampled->routines = g_ptr_array_new_with_free_func(routine_free);
	sampled->by_symbol = string_map_create((GDestroyNotify)g_ptr_array_unref);
	sampled->by_unit = string_map_create((GDestroyNotify)g_ptr_array_unref);
	sampled->units = list_units(symbolizer_program(symbolizer)->index);
	sampled->names = g_string_chunk_new(4096);
	sketch_init(&sampled->sketch);

	const struct quarry quarry = { binary,
				       symbolizer_program(symbolizer),
				       symbolizer_flow(symbolizer),
				       arrivals,
				       sampled->names,
				       &sampled->sketch };

	array_for_each(const struct flow_count, run, quarry.flow->runs) {
		const struct function *function =
			dwarf_index_function(quarry.program->index, run->from);

		if (function && function->compiler.kind == COMPILER_GCC &&
		    g_hash_table_add(done, (void *)function))
			add_routine(sampled, &quarry, function);
	}
	sketch_order(&sampled->sketch);
	return sampled;
}
