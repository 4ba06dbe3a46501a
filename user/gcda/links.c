#include "gcda/links.h"

#define COST_OF_SPLIT_TEST 1.0
#define COST_OF_MARKER_INSIDE 0.3 /* times its weight */

/* Anchors without a label are passed through, but only so far. */
#define MAX_PASSED 5
#define MIN_PASSING_SHARE 0.01

#define MAX_MARKERS 400

struct walker {
	struct puzzle *puzzle;
	struct link link;
	const struct stretch *stretches[MAX_PASSED + 1];
};

static void follow_places(const struct drift *drift, const GArray *old, GArray *new)
{
	array_for_each(const uint64_t, place, old)
		places_add(new, drift_follow(drift, *place));
}

static void add_clues(const struct puzzle *puzzle, const struct clues *old, struct clues *new)
{
	array_for_each(const struct marker, marker, old->markers) {
		struct marker moved = { drift_follow(puzzle->drift, marker->place),
					marker->weight };

		/* The line table also marks where a function starts. */
		if (places_have(puzzle->unit->markers, moved.place))
			g_array_append_val(new->markers, moved);
	}
	follow_places(puzzle->drift, old->places, new->places);
	follow_places(puzzle->drift, old->sites, new->sites);
	new->selects |= old->selects;
}

static bool is_inside(const struct junction *junction)
{
	return junction && g_array_index(junction->labels, struct label, 0).sense == SENSE_INSIDE;
}

static void add_link(const struct walker *walker, size_t stretches, struct junction *target,
		     double count)
{
	struct link link = walker->link;

	link.target = target;
	link.count = count;
	clues_init(&link.clues);
	for (size_t i = 0; i < stretches; i++)
		add_clues(walker->puzzle, &walker->stretches[i]->clues, &link.clues);
	places_order(link.clues.places);
	places_order(link.clues.sites);
	if (link.clues.markers->len > MAX_MARKERS) {
		g_array_set_size(link.clues.markers, MAX_MARKERS);
		link.target = NULL;
	}
	/* Most of a host has nothing to do with its guest. */
	if (walker->puzzle->guest && !link.clues.markers->len && is_inside(link.source) &&
	    is_inside(target) && link.source->states->pdata[0] == target->states->pdata[0])
		clues_deinit(&link.clues);
	else
		g_array_append_val(walker->puzzle->links, link);
}

static double count_departures(const struct anchor *anchor)
{
	double sum = 0;

	for (unsigned int i = 0; anchor->departures && i < anchor->departures->len; i++)
		sum += g_array_index(anchor->departures, struct departure, i).count;
	return sum;
}

static void follow(struct walker *walker, const struct stretch *stretch, size_t passed,
		   double share)
{
	struct junction *end =
		stretch->end == NO_ANCHOR ? NULL : puzzle_junction(walker->puzzle, stretch->end);
	double count = walker->link.count * share;
	double onward = end && !end->labels->len ? count_departures(end->anchor) : 0;

	walker->stretches[passed] = stretch;
	/* The path goes on in the part's own routine. */
	if (!end || !onward || end->anchor->calls_part || passed == MAX_PASSED || count < 1 ||
	    share < MIN_PASSING_SHARE) {
		add_link(walker, passed + 1, end && end->labels->len ? end : NULL, count);
		return;
	}
	array_for_each(const struct departure, departure, end->anchor->departures) {
		if (departure->count > 0)
			follow(walker, departure->stretch, passed + 1,
			       share * departure->count / onward);
	}
}

static void depart(struct puzzle *puzzle, struct junction *source,
		   const struct departure *departure)
{
	struct walker walker = { puzzle,
				 { source, NULL, departure->has_jumped, departure->count } };

	follow(&walker, departure->stretch, 0, 1);
}

void links_list(struct puzzle *puzzle)
{
	if (puzzle->routine->entry.stretch)
		depart(puzzle, puzzle_entry(puzzle), &puzzle->routine->entry);
	array_for_each(struct junction, junction, puzzle->junctions) {
		const struct anchor *anchor = junction->anchor;

		if (!anchor || !anchor->departures || !junction->labels->len)
			continue;
		array_for_each(const struct departure, departure, anchor->departures)
			depart(puzzle, junction, departure);
		if (anchor->is_tail_call && puzzle_exit(puzzle)->labels->len)
			add_link(&(struct walker){ puzzle, { junction } }, 0, puzzle_exit(puzzle),
				 anchor->count);
	}
}

struct query link_query(const struct puzzle *puzzle, const struct link *link, struct label label)
{
	struct query query = { label.state, puzzle->root, .clues = &link->clues,
			       .max_marker_weight = INFINITY };

	if (label.sense == SENSE_JUMPS_IF_TRUE || label.sense == SENSE_JUMPS_IF_FALSE)
		query.side =
			&label.state->step->block
				 ->ways[(label.sense == SENSE_JUMPS_IF_TRUE) != link->has_jumped];
	if (link->target) {
		query.goals = (struct state **)link->target->states->pdata;
		query.goal_count = link->target->states->len;
	}
	return query;
}

double link_cost_of_staying(const struct link *link, struct label from, struct label to)
{
	double weight = 0;

	if (from.state != to.state)
		return INFINITY;
	array_for_each(const struct marker, marker, link->clues.markers)
		weight += marker->weight;
	if (from.sense == SENSE_INSIDE)
		return COST_OF_MARKER_INSIDE * weight;
	if (!step_is_branch(from.state->step) || link->source == link->target)
		return INFINITY;
	return COST_OF_EXTRA_MARKER * weight +
	       (from.state->step->kind == STEP_IF ? COST_OF_SPLIT_TEST : 0);
}
