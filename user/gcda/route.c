#include "gcda/route.h"

#include "gcda/labels.h"
#include "gcda/links.h"

#define COST_OF_MERGED_COPY 2.0
#define WEIGHT_OF_READING_A_COPY 4
#define WEIGHT_OF_OTHER_COPYS_MARKER 0.4

/* Another path that costs less than this much more may have been taken as well. */
#define MARGIN_OF_EQUAL_PATH 0.2
#define MARGIN_AFTER_SELECTION 2.5
#define LOWEST_GUESS 0.05
#define MAX_ALTERNATIVES 16

static bool is_own_label(const struct junction *junction, struct label wanted)
{
	array_for_each(const struct label, label, junction->labels) {
		if (labels_are_equal(*label, wanted))
			return true;
	}
	return false;
}

static double cost_as_copy(struct label reading, struct label usual)
{
	if (reading.state->step->place != usual.state->step->place)
		return WEIGHT_OF_READING_A_COPY * reading.cost + COST_OF_MERGED_COPY;
	return WEIGHT_OF_READING_A_COPY * MIN(reading.cost, reading.sense != usual.sense) +
	       COST_OF_MERGED_COPY / 2;
}

/*
 * Where GCC merged copies of code, an anchor has the place of only one. It then stands for
 * whichever step of its kind a path comes to.
 */
static void find_copy(const struct puzzle *puzzle, const struct link *link, struct query query,
		      struct route *route)
{
	const struct anchor *anchor = link->target->anchor;
	g_autoptr(GArray) readings = array_create(struct label);
	struct label best = { .cost = route->path.cost };

	query.wants_all = true;
	pathfinder_run(puzzle->finder, &query);
	ptr_array_for_each(struct state, state, pathfinder_reached(puzzle->finder)) {
		if (state->step->kind != anchor->kind ||
		    (anchor->kind == STEP_RETURN && state->caller))
			continue;
		labels_add_readings(g_array_set_size(readings, 0), anchor, state, 0);
		array_for_each(struct label, reading, readings) {
			reading->cost = pathfinder_cost(puzzle->finder, state) +
					cost_as_copy(*reading, link->target->chosen);
			best = reading->cost < best.cost ? *reading : best;
		}
	}
	if (!best.state)
		return;
	g_clear_pointer(&route->path.hops, g_array_unref);
	route->to = best;
	route->path = pathfinder_path(puzzle->finder, best.state);
}

struct route route_find(const struct puzzle *puzzle, const struct link *link, struct label from)
{
	const struct junction *target = link->target;
	struct query query = link_query(puzzle, link, from);
	struct route route = { from };

	if (!is_own_label(link->source, from))
		query.max_marker_weight = WEIGHT_OF_OTHER_COPYS_MARKER;
	query.goals = target ? &target->chosen.state : NULL;
	query.goal_count = target != NULL;
	pathfinder_run(puzzle->finder, &query);
	if (target) {
		double staying = link_cost_of_staying(link, from, target->chosen);

		route.path = staying < pathfinder_cost(puzzle->finder, target->chosen.state)
				     ? (struct path){ staying, .hops = array_create(struct hop) }
				     : pathfinder_path(puzzle->finder, target->chosen.state);
	}
	if (route.path.hops)
		route.to = target->chosen;
	else
		route.path = pathfinder_path(puzzle->finder, NULL);
	if (target && target->anchor && target->chosen.sense != SENSE_INSIDE &&
	    route.path.cost > COST_OF_MERGED_COPY)
		find_copy(puzzle, link, query, &route);
	return route;
}

static void credit_path(const struct path *path, double count)
{
	array_for_each(const struct hop, hop, path->hops) {
		hop->way->seen += count;
		if (hop->call && hop->call->site != NO_SITE)
			step_add_target(hop->call, hop->way->to->graph->name, count);
	}
}

struct alternative {
	struct path path;
	double weight; /* where that of the route is 1 */
};

/* Where the code does not tell which side ran, as after if-conversion, GCC's guess does. */
static size_t list_alternatives(const struct puzzle *puzzle, const struct link *link,
				const struct route *route,
				struct alternative alternatives[MAX_ALTERNATIVES])
{
	struct query query = link_query(puzzle, link, route->from);
	double margin = link->clues.selects ? MARGIN_AFTER_SELECTION : MARGIN_OF_EQUAL_PATH;
	const GArray *hops = route->path.hops;
	size_t count = 0;

	query.goals = &route->to.state;
	query.goal_count = 1;
	for (unsigned int i = query.side != NULL; i < hops->len && count < MAX_ALTERNATIVES; i++) {
		query.banned = g_array_index(hops, struct hop, i).way;
		if (!query.banned->from || query.banned->from->end->kind != STEP_IF)
			continue;
		pathfinder_run(puzzle->finder, &query);

		struct path other = pathfinder_path(puzzle->finder, route->to.state);
		double odds = CLAMP(query.banned->odds, LOWEST_GUESS, 1 - LOWEST_GUESS);

		if (other.cost < route->path.cost + margin &&
		    other.extra_markers <= route->path.extra_markers)
			alternatives[count++] = (struct alternative){ other, (1 - odds) / odds };
		else if (other.hops)
			g_array_unref(other.hops);
	}
	return count;
}

void route_credit(const struct puzzle *puzzle, const struct link *link, const struct route *route,
		  double count)
{
	struct alternative alternatives[MAX_ALTERNATIVES];
	size_t others = route->to.state ? list_alternatives(puzzle, link, route, alternatives) : 0;
	double total = 1;

	for (size_t i = 0; i < others; i++)
		total += alternatives[i].weight;
	if (route->path.hops)
		credit_path(&route->path, count / total);
	for (size_t i = 0; i < others; i++) {
		credit_path(&alternatives[i].path, count * alternatives[i].weight / total);
		g_array_unref(alternatives[i].path.hops);
	}
}
