/* Dijkstra's algorithm, over pairs of a state and the number of markers that lie behind it. */
#include "gcda/pathfinder.h"

#include "gcda/queue.h"

#define COST_OF_LOST_MARKER 0.6
#define COST_OF_LOST_WORK 0.3
#define COST_OF_LOST_BRANCH 1.0
#define COST_OF_LOST_BUILTIN 0.3
#define COST_OF_UNSEEN_INLINING 0.5
#define COST_OF_NEW_STEP 0.01
#define COST_OF_UNLIKELY_WAY 0.02 /* times the logarithm of its odds */
#define LOWEST_ODDS 1e-4

#define MAX_VISITS_PER_RUN 20000
#define MAX_SLOTS_PER_RUN (1 << 22)
#define MAX_VISITS 50000000 /* some seconds */

#define NO_VISIT 0

struct visit {
	struct state *state;
	struct hop hop;
	double cost;
	uint32_t previous;
	uint32_t markers;
	uint32_t extra_markers;
};

struct pathfinder {
	GHashTable *states;
	uint64_t all_visits;

	/* Of the latest run. */
	const struct query *query;
	uint64_t stamp;
	uint32_t markers;
	GArray *visits;
	GArray *slots; /* uint32_t: the cheapest visit of each state, for each number of markers */
	GArray *queue;
	GPtrArray *reached;
	uint32_t open_end; /* the first visit that had all markers behind it */
	double limit;
};

static unsigned int hash_state(const void *pointer)
{
	const struct state *state = pointer;

	return g_direct_hash(state->step) + 31 * g_direct_hash(state->caller);
}

static int states_are_equal(const void *left, const void *right)
{
	const struct state *a = left, *b = right;

	return a->step == b->step && a->caller == b->caller;
}

static void state_free(void *state)
{
	g_free((void *)((struct state *)state)->onward);
	g_free(state);
}

struct pathfinder *pathfinder_create(void)
{
	struct pathfinder *finder = g_new0(struct pathfinder, 1);

	finder->states = g_hash_table_new_full(hash_state, states_are_equal, state_free, NULL);
	finder->visits = array_create(struct visit);
	finder->slots = g_array_new(false, true, sizeof(uint32_t));
	finder->queue = array_create(struct queued);
	finder->reached = g_ptr_array_new();
	return finder;
}

void pathfinder_destroy(struct pathfinder *finder)
{
	if (!finder)
		return;
	g_hash_table_unref(finder->states);
	g_array_unref(finder->visits);
	g_array_unref(finder->slots);
	g_array_unref(finder->queue);
	g_ptr_array_unref(finder->reached);
	g_free(finder);
}

struct state *pathfinder_state(struct pathfinder *finder, struct state *caller,
			       const struct step *step)
{
	struct state wanted = { caller, step, caller ? caller->depth + 1 : 0 };
	struct state *state = g_hash_table_lookup(finder->states, &wanted);

	if (!state)
		g_hash_table_add(finder->states, state = g_memdup2(&wanted, sizeof(wanted)));
	return state;
}

/* The state after the step, or after its block's way of this index. */
static struct state *onward(struct pathfinder *finder, struct state *state, uint32_t way)
{
	const struct step *step = state->step;
	const struct graph_block *block = step->block;

	if (!state->onward)
		state->onward = g_new0(struct state *, step == block->end ? block->normal_ways : 1);
	if (!state->onward[way])
		state->onward[way] = pathfinder_state(
			finder, state->caller,
			step == block->end ? block->ways[way].to->steps : step + 1);
	return state->onward[way];
}

static struct visit *visit_at(const struct pathfinder *finder, uint32_t index)
{
	return &g_array_index(finder->visits, struct visit, index);
}

static uint32_t *slot_of(const struct pathfinder *finder, const struct state *state,
			 uint32_t markers)
{
	return &g_array_index(finder->slots, uint32_t, state->first_slot + markers);
}

static void push(struct pathfinder *finder, struct visit visit, struct state *state, double cost)
{
	visit.state = state;
	visit.cost += cost;
	if (visit.cost > finder->limit || (visit.hop.way && visit.hop.way == finder->query->banned))
		return;
	if (state->visit_stamp != finder->stamp) {
		state->visit_stamp = finder->stamp;
		state->first_slot = finder->slots->len;
		g_array_set_size(finder->slots, finder->slots->len + finder->markers + 1);
	}

	uint32_t *slot = slot_of(finder, state, visit.markers);

	if (*slot != NO_VISIT && visit_at(finder, *slot)->cost <= visit.cost)
		return;
	*slot = finder->visits->len;
	g_array_append_val(finder->visits, visit);
	queue_push(finder->queue, visit.cost, *slot);
}

/* `side` may be NULL. The odds break ties between paths, but not between the starts of a run. */
static void leave(struct pathfinder *finder, struct visit next, struct state *state, double cost,
		  const struct way *side)
{
	const struct step *step = state->step;
	const struct graph_block *block = step->block;

	if (step != block->end)
		push(finder, next, onward(finder, state, 0), cost);
	else if (step->kind == STEP_RETURN && state->caller)
		push(finder, next, onward(finder, state->caller, 0), cost);
	for (uint32_t i = 0; step == block->end && i < block->normal_ways; i++) {
		double odds = next.previous == NO_VISIT ? 1 : block->ways[i].odds;

		next.hop.way = &block->ways[i];
		if (!side || side == next.hop.way)
			push(finder, next, onward(finder, state, i),
			     odds == 1 ? cost
				       : cost - COST_OF_UNLIKELY_WAY * log(MAX(odds, LOWEST_ODDS)));
	}
}

static void enter(struct pathfinder *finder, struct visit next, struct state *call,
		  struct graph *callee, double cost)
{
	next.hop = (struct hop){ &callee->entry, call ? call->step : NULL };
	push(finder, next, pathfinder_state(finder, call, callee->entry.to->steps), cost);
}

static bool shows_work(const struct clues *clues, const struct graph_block *block)
{
	for (uint32_t i = 0; i < block->place_count; i++) {
		if (places_have(clues->places, block->places[i]))
			return true;
	}
	return false;
}

static bool may_be_expanded(const char *callee)
{
	return callee && (g_str_has_prefix(callee, "__builtin_") ||
			  g_str_has_prefix(callee, "mem") || g_str_has_prefix(callee, "str"));
}

/* For a step of which the machine code shows no marker, branch or call. */
static double cost_of_passing(const struct clues *clues, const struct step *step)
{
	if (step->is_new)
		return COST_OF_NEW_STEP;
	switch (step->kind) {
	case STEP_MARKER:
		return COST_OF_LOST_MARKER;
	case STEP_WORK:
		return shows_work(clues, step->block) ? 0 : COST_OF_LOST_WORK;
	case STEP_CALL:
		/* A host's own code, or an inlined function that has no graph. */
		if (!step->callees &&
		    (!step->block->graph->noted || places_have(clues->sites, step->place)))
			return 0;
		return may_be_expanded(step->callee) ? COST_OF_LOST_BUILTIN : COST_OF_LOST_CALL;
	case STEP_IF:
		return COST_OF_LOST_BRANCH;
	case STEP_SWITCH:
		/* Without a place it is a computed goto, which nothing but a jump can do. */
		return step->place ? COST_OF_LOST_BRANCH : COST_OF_OPEN_END;
	default:
		return 0;
	}
}

static double cost_of_skipping(const struct query *query, const struct marker *marker)
{
	return COST_OF_EXTRA_MARKER * MIN(marker->weight, query->max_marker_weight);
}

static void expand(struct pathfinder *finder, uint32_t index)
{
	const struct clues *clues = finder->query->clues;
	struct visit next = *visit_at(finder, index);
	struct state *state = next.state;
	const struct step *step = state->step;

	next.previous = index;
	next.hop = (struct hop){ 0 };
	if (next.markers < finder->markers) {
		const struct marker *marker =
			&g_array_index(clues->markers, struct marker, next.markers);
		struct visit past = next;

		past.markers++;
		if (step->kind == STEP_MARKER && step->place == marker->place)
			push(finder, past, onward(finder, state, 0), 0);
		past.extra_markers++;
		push(finder, past, state, cost_of_skipping(finder->query, marker));
	}
	for (unsigned int i = 0;
	     step->callees && state->depth < MAX_INLINE_DEPTH && i < step->callees->len; i++)
		enter(finder, next, state, step->callees->pdata[i],
		      places_have(clues->places, step->place) ? 0 : COST_OF_UNSEEN_INLINING);
	leave(finder, next, state, cost_of_passing(clues, step), NULL);
}

/* Returns how many goals there are. */
static unsigned int start(struct pathfinder *finder, const struct query *query)
{
	unsigned int goals = 0;

	finder->query = query;
	finder->stamp++;
	finder->markers = query->clues->markers->len;
	finder->open_end = NO_VISIT;
	finder->limit = COST_OF_OPEN_END;
	g_array_set_size(finder->visits, NO_VISIT + 1);
	g_array_set_size(finder->slots, 0);
	g_array_set_size(finder->queue, 0);
	g_ptr_array_set_size(finder->reached, 0);
	array_for_each(const struct marker, marker, query->clues->markers)
		finder->limit += cost_of_skipping(query, marker);
	for (unsigned int i = 0; i < query->goal_count; i++) {
		goals += query->goals[i]->goal_stamp != finder->stamp;
		query->goals[i]->goal_stamp = finder->stamp;
	}
	if (query->from)
		leave(finder, (struct visit){ 0 }, query->from, 0, query->side);
	else
		enter(finder, (struct visit){ 0 }, NULL, query->root, 0);
	return goals;
}

void pathfinder_run(struct pathfinder *finder, const struct query *query)
{
	unsigned int goals = start(finder, query);

	for (int visits = 0;
	     finder->queue->len && visits < MAX_VISITS_PER_RUN &&
	     finder->slots->len < MAX_SLOTS_PER_RUN && !pathfinder_is_exhausted(finder);
	     visits++) {
		uint32_t index = queue_pop(finder->queue).item;
		const struct visit *visit = visit_at(finder, index);

		if (visit->cost > finder->limit)
			break;
		if (*slot_of(finder, visit->state, visit->markers) != index)
			continue;
		finder->all_visits++;
		if (visit->markers == finder->markers) {
			if (finder->open_end == NO_VISIT) {
				finder->open_end = index;
				finder->limit = visit->cost + COST_OF_OPEN_END;
			}
			g_ptr_array_add(finder->reached, visit->state);
			goals -= visit->state->goal_stamp == finder->stamp;
			if (!goals && !query->wants_all)
				break;
		}
		expand(finder, index);
	}
}

static uint32_t visit_of(const struct pathfinder *finder, const struct state *goal)
{
	if (!goal)
		return finder->open_end;
	return goal->visit_stamp == finder->stamp ? *slot_of(finder, goal, finder->markers)
						  : NO_VISIT;
}

double pathfinder_cost(const struct pathfinder *finder, const struct state *goal)
{
	uint32_t index = visit_of(finder, goal);

	if (index == NO_VISIT || visit_at(finder, index)->cost > finder->limit)
		return INFINITY;
	return visit_at(finder, index)->cost + (goal ? 0 : COST_OF_OPEN_END);
}

struct path pathfinder_path(const struct pathfinder *finder, const struct state *goal)
{
	struct path path = { pathfinder_cost(finder, goal) };
	uint32_t index = visit_of(finder, goal);

	if (isinf(path.cost))
		return path;
	path.extra_markers = visit_at(finder, index)->extra_markers;
	path.hops = array_create(struct hop);
	for (; index != NO_VISIT; index = visit_at(finder, index)->previous) {
		if (visit_at(finder, index)->hop.way)
			g_array_prepend_val(path.hops, visit_at(finder, index)->hop);
	}
	return path;
}

const GPtrArray *pathfinder_reached(const struct pathfinder *finder)
{
	return finder->reached;
}

bool pathfinder_is_exhausted(const struct pathfinder *finder)
{
	return finder->all_visits > MAX_VISITS;
}
