/*
 * An anchor in merged code stands for several steps. It divides its counts among them as the paths
 * arrive, which in turn depends on the anchors before it.
 */
#include "gcda/credit.h"

#include "gcda/route.h"

#define ROUNDS 12
#define NEGLIGIBLE_COUNT 0.1

struct share {
	struct label label;
	double amount;
};

struct division {
	GArray *shares;
	GArray *arriving; /* the shares of the next round */
};

struct creditor {
	const struct puzzle *puzzle;
	GArray *divisions; /* for each junction */
	GPtrArray *routes; /* for each link, a GArray of struct route */
};

static struct division *division_of(const struct creditor *creditor,
				    const struct junction *junction)
{
	return &g_array_index(creditor->divisions, struct division,
			      junction - puzzle_junction(creditor->puzzle, 0));
}

static void add_share(GArray *shares, struct label label, double amount)
{
	array_for_each(struct share, share, shares) {
		if (labels_are_equal(share->label, label)) {
			share->amount += amount;
			return;
		}
	}
	g_array_append_vals(shares, &(struct share){ label, amount }, 1);
}

static void end_round(struct division *division)
{
	GArray *arrived = division->arriving;
	double total = 0;

	if (!arrived->len)
		return;
	array_for_each(const struct share, share, arrived)
		total += share->amount;
	array_for_each(struct share, share, arrived)
		share->amount /= total;
	division->arriving = g_array_set_size(division->shares, 0);
	division->shares = arrived;
}

static void route_clear(void *route)
{
	g_clear_pointer(&((struct route *)route)->path.hops, g_array_unref);
}

static const struct route *route_of(const struct creditor *creditor, unsigned int link,
				    struct label from)
{
	GArray *routes = creditor->routes->pdata[link];

	array_for_each(const struct route, route, routes) {
		if (labels_are_equal(route->from, from))
			return route;
	}

	struct route route = route_find(
		creditor->puzzle, &g_array_index(creditor->puzzle->links, struct link, link), from);

	g_array_append_val(routes, route);
	return &g_array_index(routes, struct route, routes->len - 1);
}

static void follow_link(const struct creditor *creditor, unsigned int index, bool is_final)
{
	const struct link *link = &g_array_index(creditor->puzzle->links, struct link, index);

	array_for_each(const struct share, share, division_of(creditor, link->source)->shares) {
		double count = link->count * share->amount;

		if (count <= NEGLIGIBLE_COUNT)
			continue;

		const struct route *route = route_of(creditor, index, share->label);

		if (!is_final && link->target)
			add_share(division_of(creditor, link->target)->arriving,
				  route->to.state ? route->to : link->target->chosen, count);
		if (!is_final)
			continue;
		route_credit(creditor->puzzle, link, route, count);
		/* Both ends have a place, but nothing leads from one to the other. */
		if (link->target && !route->to.state && share->label.state &&
		    share->label.sense != SENSE_INSIDE) {
			share->label.state->step->block->graph->found_counts -= count;
			share->label.state->step->block->graph->lost_counts += count;
		}
	}
}

/* The innermost function around the anchor that has a graph. */
static struct graph *owner_of(const struct puzzle *puzzle, const struct anchor *anchor)
{
	for (const struct inlining *at = anchor->inlining; at && at->caller; at = at->caller) {
		struct graph *graph = graph_of_inlining(puzzle->unit, puzzle->drift, at);

		if (graph)
			return graph;
	}
	return puzzle->root;
}

static void credit_anchor(const struct creditor *creditor, const struct junction *junction)
{
	const struct anchor *anchor = junction->anchor;

	if (!junction->labels->len || pathfinder_is_exhausted(creditor->puzzle->finder)) {
		owner_of(creditor->puzzle, anchor)->lost_counts += anchor->count;
		return;
	}
	array_for_each(const struct share, share, division_of(creditor, junction)->shares) {
		const struct step *step = share->label.state->step;

		if (share->label.sense == SENSE_INSIDE)
			continue;
		step->block->graph->found_counts += anchor->count * share->amount;
		if (step->site == NO_SITE || !anchor->targets)
			continue;
		array_for_each(const struct site_target, target, anchor->targets)
			step_add_target(step, target->symbol, target->count * share->amount);
	}
}

static void division_clear(void *pointer)
{
	struct division *division = pointer;

	g_array_unref(division->shares);
	g_array_unref(division->arriving);
}

void credit_links(const struct puzzle *puzzle)
{
	g_autoptr(GArray) divisions = array_create(struct division);
	g_autoptr(GPtrArray) routes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	const struct creditor creditor = { puzzle, divisions, routes };

	g_array_set_clear_func(divisions, division_clear);
	array_for_each(const struct junction, junction, puzzle->junctions) {
		struct division division = { array_create(struct share),
					     array_create(struct share) };

		add_share(division.shares, junction->chosen, 1);
		g_array_append_val(divisions, division);
	}
	for (unsigned int i = 0; i < puzzle->links->len; i++) {
		g_ptr_array_add(routes, array_create(struct route));
		g_array_set_clear_func(routes->pdata[i], route_clear);
	}
	for (int round = 0; round <= ROUNDS; round++) {
		for (unsigned int i = 0; i < puzzle->links->len; i++)
			follow_link(&creditor, i, round == ROUNDS);
		array_for_each(struct division, division, divisions)
			end_round(division);
	}
	array_for_each(const struct junction, junction, puzzle->junctions) {
		if (junction->anchor)
			credit_anchor(&creditor, junction);
	}
}
