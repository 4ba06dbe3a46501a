#include "gcda/pairing.h"

#include "gcda/puzzle.h"
#include "profile/naming.h"

struct matcher {
	const struct sampled *sampled;
	const struct gimple_unit *unit;
	const struct drift *drift;
	GArray *pairs;
	GHashTable *indices; /* of each routine's own pair, plus 1 */
	bool is_new_unit;    /* it may have been renamed */
};

/* How many of their last components two paths share. */
static unsigned int count_shared_components(const char *a, const char *b)
{
	size_t a_length = a ? strlen(a) : 0, b_length = strlen(b);
	unsigned int shared = 0;

	for (size_t i = 1; i <= MIN(a_length, b_length) && a[a_length - i] == b[b_length - i]; i++)
		shared += a[a_length - i] == '/';
	return shared;
}

/* The linker keeps any one copy of a public function, but each unit has its own static ones. */
static bool may_be_from(const struct matcher *matcher, const struct routine *routine,
			const struct graph *graph)
{
	const struct inlining *itself = routine_itself(routine);

	if (itself->declared && place_file(itself->declared) != place_file(graph->noted->start) &&
	    drift_follow(matcher->drift, itself->declared) != place_row(graph->noted->start))
		return false;
	return graph->noted->id == notes_public_id(graph->name) || !itself->unit ||
	       (matcher->is_new_unit &&
		place_file(itself->declared) != place_file(graph->noted->start)) ||
	       g_hash_table_contains(matcher->unit->paths, itself->unit);
}

/* Identical functions share their code, and the outlined regions of OpenMP their stem. */
static unsigned int rate(const struct matcher *matcher, const struct routine *routine,
			 struct graph *graph)
{
	unsigned int found = 0;

	ptr_array_for_each(const struct stretch, stretch, routine->stretches) {
		array_for_each(const struct marker, marker, stretch->clues.markers) {
			uint64_t place = drift_follow(matcher->drift, marker->place);

			found += place && graph_spots(graph, place)->place == place;
		}
	}
	return 2 * found + !strcmp(routine->symbol, graph->name);
}

static void add_pair(const struct matcher *matcher, struct pair pair)
{
	g_array_append_val(matcher->pairs, pair);
	if (!pair.is_guest)
		g_hash_table_insert(matcher->indices, (void *)pair.routine,
				    GUINT_TO_POINTER(matcher->pairs->len));
}

static void claim(const struct matcher *matcher, const struct routine *routine, struct graph *graph)
{
	unsigned int index = GPOINTER_TO_UINT(g_hash_table_lookup(matcher->indices, routine));
	struct pair *rival = index ? &g_array_index(matcher->pairs, struct pair, index - 1) : NULL;

	if (!rival)
		add_pair(matcher, (struct pair){ routine, graph });
	else if (rate(matcher, routine, graph) > rate(matcher, routine, rival->graph))
		rival->graph = graph;
}

/* Files of one name are told apart by their directories. */
static void pair_graph(const struct matcher *matcher, struct graph *graph)
{
	g_autofree char *stem = naming_stem(graph->name);
	const GPtrArray *namesakes = g_hash_table_lookup(matcher->sampled->by_symbol, stem);
	unsigned int most = 0;

	if (!namesakes)
		return;
	ptr_array_for_each(const struct routine, routine, namesakes) {
		if (may_be_from(matcher, routine, graph))
			most = MAX(most,
				   count_shared_components(routine->path, graph->noted->path));
	}
	ptr_array_for_each(const struct routine, routine, namesakes) {
		if (may_be_from(matcher, routine, graph) &&
		    (!routine->path ||
		     count_shared_components(routine->path, graph->noted->path) == most))
			claim(matcher, routine, graph);
	}
}

static void pair_guests(const struct matcher *matcher, const struct routine *routine,
			const char *stem)
{
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);

	ptr_array_for_each(const struct inlining, inlining, routine->inlinings) {
		if (!inlining_is_guest(inlining) || strcmp(inlining->unit, stem) != 0)
			continue;

		struct graph *graph = graph_of_inlining(matcher->unit, matcher->drift, inlining);

		if (graph && g_hash_table_add(done, graph))
			add_pair(matcher, (struct pair){ routine, graph, true });
	}
}

static void pair_guests_of_file(const struct matcher *matcher, const char *stem)
{
	const GPtrArray *routines = g_hash_table_lookup(matcher->sampled->by_unit, stem);

	for (unsigned int i = 0; routines && i < routines->len; i++)
		pair_guests(matcher, routines->pdata[i], stem);
}

GArray *pairs_find(const struct sampled *sampled, const struct gimple_unit *unit,
		   const struct drift *drift)
{
	g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
	struct matcher matcher = { sampled, unit, drift, array_create(struct pair), indices, true };
	g_autoptr(GList) stems =
		g_list_sort(g_hash_table_get_keys(unit->paths), (GCompareFunc)strcmp);

	for (const GList *stem = stems; stem; stem = stem->next)
		matcher.is_new_unit &= !g_hash_table_contains(sampled->units, stem->data);
	ptr_array_for_each(struct graph, graph, unit->graphs)
		pair_graph(&matcher, graph);
	for (const GList *stem = stems; stem; stem = stem->next)
		pair_guests_of_file(&matcher, stem->data);
	return matcher.pairs;
}
