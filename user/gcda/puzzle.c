#include "gcda/puzzle.h"

#include "gcda/choice.h"
#include "gcda/credit.h"
#include "gcda/labels.h"
#include "gcda/links.h"

struct graph *graph_of_inlining(const struct gimple_unit *unit, const struct drift *drift,
				const struct inlining *inlining)
{
	struct graph *graph = gimple_unit_find(unit, inlining->name);

	if (graph || g_str_has_prefix(inlining->name, "_Z"))
		return graph;
	/* A C++ function that is local to its file has no symbol in the debug info. */
	graph = gimple_unit_find_declared(unit, drift_follow(drift, inlining->declared));
	return graph && g_str_has_prefix(graph->name, "_Z") ? graph : NULL;
}

static void junction_clear(void *pointer)
{
	struct junction *junction = pointer;

	g_array_unref(junction->labels);
	g_ptr_array_unref(junction->states);
}

static void link_clear(void *link)
{
	clues_deinit(&((struct link *)link)->clues);
}

void puzzle_solve(const struct routine *routine, struct graph *graph, bool is_guest,
		  const struct gimple_unit *unit, const struct drift *drift)
{
	auto_ptr(graph) host = is_guest ? graph_create_host(graph) : NULL;
	auto_ptr(pathfinder) finder = pathfinder_create();
	g_autoptr(GArray) junctions = array_create(struct junction);
	g_autoptr(GArray) links = array_create(struct link);
	struct puzzle puzzle = { routine, unit,	     drift, host ?: graph, host ? graph : NULL,
				 finder,  junctions, links };

	g_array_set_clear_func(junctions, junction_clear);
	g_array_set_clear_func(links, link_clear);
	labels_list(&puzzle);
	links_list(&puzzle);
	choose_labels(&puzzle);
	credit_links(&puzzle);
}
