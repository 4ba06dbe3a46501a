#include "gcda/gcda.h"

#include "gcda/balance.h"
#include "gcda/observe.h"
#include "gimple/data.h"

/* Counts are scaled up, so that fractions of one matter. The summary has 32 bits for the highest.
 */
#define MAX_SCALE 16
#define MAX_HOTTEST INT32_MAX

struct gcda_source {
	GPtrArray *binaries; /* struct sampled */
	double hottest;
};

struct gcda_source *gcda_source_create(void)
{
	struct gcda_source *source = g_new(struct gcda_source, 1);

	*source = (struct gcda_source){ g_ptr_array_new_with_free_func(sampled_free), 1 };
	return source;
}

void gcda_source_destroy(struct gcda_source *source)
{
	if (!source)
		return;
	g_ptr_array_unref(source->binaries);
	g_free(source);
}

bool gcda_source_add(struct gcda_source *source, const struct binary *binary,
		     const struct symbolizer *symbolizer)
{
	auto_ptr(sampled) sampled = sampled_create(binary, symbolizer);

	if (!sampled->routines->len)
		return false;
	source->hottest = MAX(source->hottest, sampled->hottest);
	g_ptr_array_add(source->binaries, g_steal_pointer(&sampled));
	return true;
}

bool gcda_source_is_idle(const struct gcda_source *source, const char *path)
{
	g_autofree char *stem = file_stem(path);
	bool is_known = false;

	ptr_array_for_each(const struct sampled, sampled, source->binaries) {
		if (g_hash_table_contains(sampled->by_unit, stem))
			return false;
		is_known |= g_hash_table_contains(sampled->units, stem);
	}
	return is_known;
}

static bool has_any_count(const int64_t *counters, size_t count)
{
	while (count && !counters[count - 1])
		count--;
	return count;
}

/* A function that the file lacks is optimized as without a profile. */
static void write_functions(const struct gimple_unit *unit, double scale, struct gcda_file *file)
{
	g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);

	ptr_array_for_each(const struct graph, graph, unit->graphs) {
		g_autofree int64_t *blocks = balance_blocks(graph, scale);

		/* GCC stops at two records with one id. */
		if (!blocks || !g_hash_table_add(ids, GUINT_TO_POINTER(graph->noted->id)))
			continue;

		g_autofree int64_t *counters = balance_counters(graph, blocks);

		if (!has_any_count(counters, graph->noted->counters))
			continue;
		data_add_function(file->contents, unit, graph, counters, blocks);
		file->functions++;
	}
}

bool gcda_synthesize(const struct gcda_source *source, const char *dump_path,
		     const char *notes_path, struct gcda_file *file, GError **error)
{
	double scale = MIN(MAX_SCALE, MAX_HOTTEST / source->hottest);
	auto_ptr(gimple_unit) unit = NULL;
	struct observation observation = { 0 };

	if (!gimple_unit_open(dump_path, notes_path, &unit, error))
		return false;
	ptr_array_for_each(const struct sampled, sampled, source->binaries)
		observe_unit(unit, sampled, &observation);
	if (observation.all && !unit->markers->len)
		return fail_with(error,
				 "%s does not show where statements start. Compile its source with "
				 "-g, and with optimization.",
				 dump_path);
	*file = (struct gcda_file){ data_start(unit->notes, (uint32_t)(source->hottest * scale)), 0,
				    observation.all, observation.aligned };
	write_functions(unit, scale, file);
	data_finish(file->contents);
	return true;
}

bool gcda_check_share(const struct gcda_file *file, GError **error)
{
	return file->aligned >= MIN_ALIGNED_SHARE * file->counts ||
	       fail_with(error,
			 "has changed too much: only %.0f%% of its counts fit its code. Record a "
			 "build of this source, with the same flags.",
			 100 * MAX(file->aligned, 0) / file->counts);
}
