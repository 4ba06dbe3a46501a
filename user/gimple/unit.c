#include "gimple/unit.h"

#include "base/read.h"
#include "gimple/dump.h"

#define MAX_NOTES_BYTES (1 << 30)

void gimple_unit_destroy(struct gimple_unit *unit)
{
	if (!unit)
		return;
	g_hash_table_unref(unit->by_row);
	g_hash_table_unref(unit->by_name);
	g_hash_table_unref(unit->paths);
	sketch_deinit(&unit->sketch);
	g_array_unref(unit->markers);
	g_ptr_array_unref(unit->graphs);
	notes_destroy(unit->notes);
	g_string_chunk_free(unit->names);
	g_free(unit);
}

char *file_stem(const char *path)
{
	const char *name = basename(path);

	return g_strndup(name, strcspn(name, "."));
}

/* In a mangled name, C1, C2 and C4 are variants of a constructor, and likewise D. */
static char plain_character(const char *symbol, const char *at)
{
	if (*at == '.')
		return '\0';
	return *symbol == '_' && (*at == '1' || *at == '4') && strchr("CD", at[-1]) && at[1] &&
			       strchr("EIB", at[1])
		       ? '2'
		       : *at;
}

bool symbols_are_akin(const char *a, const char *b)
{
	for (size_t i = 0; plain_character(a, a + i) == plain_character(b, b + i); i++) {
		if (!plain_character(a, a + i))
			return true;
	}
	return false;
}

struct graph *gimple_unit_find(const struct gimple_unit *unit, const char *symbol)
{
	struct graph *graph = g_hash_table_lookup(unit->by_name, symbol);

	if (graph || *symbol != '_')
		return graph;

	g_autofree char *plain = g_strdup(symbol);

	for (size_t i = 0; symbol[i]; i++)
		plain[i] = plain_character(symbol, symbol + i);
	return g_hash_table_lookup(unit->by_name, plain);
}

struct graph *gimple_unit_find_declared(const struct gimple_unit *unit, uint64_t place)
{
	return place ? g_hash_table_lookup(unit->by_row, GSIZE_TO_POINTER(place_row(place))) : NULL;
}

static void add_noted(struct gimple_unit *unit, struct graph *graph,
		      const struct noted_function *noted)
{
	void *row = GSIZE_TO_POINTER(place_row(noted->start));

	graph->noted = noted;
	g_hash_table_insert(unit->by_row, row,
			    g_hash_table_contains(unit->by_row, row) ? NULL : graph);
	g_hash_table_insert(unit->paths, file_stem(noted->path), noted->path);
	sketch_add_heading(&unit->sketch, noted->start, graph->name);
	sketch_add_code(&unit->sketch, noted->start);
	sketch_add_code(&unit->sketch, noted->end);
}

static bool refuse_misfit(const char *function, const char *flaw, GError **error)
{
	return fail_as(error, FAILURE_DAMAGED,
		       "does not go with its .gcno file: %.200s %s. One is cut short, or from "
		       "another compile. Write both again, with " DUMP_COUNTER_FLAGS " " DUMP_FLAG
		       ".",
		       function, flaw);
}

static bool join_files(struct gimple_unit *unit, GError **error)
{
	ptr_array_for_each(struct graph, graph, unit->graphs)
		g_hash_table_insert(unit->by_name, (char *)graph->name, graph);
	ptr_array_for_each(const struct noted_function, noted, unit->notes->functions) {
		struct graph *graph = g_hash_table_lookup(unit->by_name, noted->name);

		if (!graph || graph->noted)
			return refuse_misfit(noted->name, "is missing from the dump", error);
		if (graph->counters->len != noted->counters)
			return refuse_misfit(noted->name, "has another graph in each", error);
		add_noted(unit, graph, noted);
	}
	ptr_array_for_each(const struct graph, graph, unit->graphs) {
		if (!graph->noted)
			return refuse_misfit(graph->name, "is only in the dump", error);
	}
	return true;
}

static void index_steps(struct gimple_unit *unit, const struct graph *graph)
{
	array_for_each(struct step, step, graph->steps) {
		struct graph *callee = step->callee ? gimple_unit_find(unit, step->callee) : NULL;

		if (callee)
			step_add_callee(step, callee);
		if (step->kind == STEP_MARKER)
			places_add(unit->markers, step->place);
	}
}

bool gimple_unit_read(FILE *dump, struct notes *notes, struct gimple_unit **result, GError **error)
{
	auto_ptr(gimple_unit) unit = g_new(struct gimple_unit, 1);

	*unit = (struct gimple_unit){ notes,
				      g_ptr_array_new_with_free_func(graph_free),
				      array_create(uint64_t),
				      .paths = string_map_create(NULL),
				      g_hash_table_new(g_str_hash, g_str_equal),
				      g_hash_table_new(NULL, NULL),
				      g_string_chunk_new(4096) };
	sketch_init(&unit->sketch);
	if (!dump_read(dump, unit->names, &unit->sketch, unit->graphs, error) ||
	    !join_files(unit, error))
		return false;
	ptr_array_for_each(const struct graph, graph, unit->graphs)
		index_steps(unit, graph);
	places_order(unit->markers);
	sketch_order(&unit->sketch);
	*result = g_steal_pointer(&unit);
	return true;
}

static bool read_notes(const char *path, struct notes **notes, GError **error)
{
	GString *contents = read_untrusted_file(path, MAX_NOTES_BYTES);

	if (!contents)
		return fail_reading(error, errno);

	g_autoptr(GBytes) bytes = g_string_free_to_bytes(contents);

	return notes_parse(bytes, notes, error);
}

static bool read_dump(const char *path, struct notes *notes, struct gimple_unit **unit,
		      GError **error)
{
	int fd = open_regular_file(path);
	/* GCC writes no dump of a file without functions. */
	FILE *dump = fd >= 0		     ? fdopen(fd, "r")
		     : notes->functions->len ? NULL
					     : fopen("/dev/null", "re");

	if (!dump) {
		notes_destroy(notes);
		return fail_reading(error, fd < 0 ? -fd : errno);
	}

	bool ok = gimple_unit_read(dump, notes, unit, error);

	fclose(dump);
	return ok;
}

bool gimple_unit_open(const char *dump_path, const char *notes_path, struct gimple_unit **unit,
		      GError **error)
{
	struct notes *notes;

	if (!read_notes(notes_path, &notes, error))
		return fail_about(error, notes_path);
	if (!read_dump(dump_path, notes, unit, error))
		return fail_about(error, dump_path);

	/* A file that only includes others has no function to name it. */
	g_autofree char *stem = file_stem(dump_path);

	if (!g_hash_table_contains((*unit)->paths, stem))
		g_hash_table_insert((*unit)->paths, g_steal_pointer(&stem), "");
	return true;
}
