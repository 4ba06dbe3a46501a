#include "gcda/labels.h"

#include "dwarf/index.h"

#define COST_OF_OTHER_PLACE 1.5
#define COST_OF_LOWERED_SWITCH 0.2
#define COST_OF_OTHER_SENSE 0.8
#define COST_OF_OTHER_CONSTANT 1.0
#define COST_OF_LOST_CONSTANT 1.0
#define COST_OF_NEXT_CONSTANT 0.4

/* With more, as in a huge macro, an anchor is left to its neighbours. */
#define MAX_LABELS 256
#define MAX_DESCENTS 256

struct lister {
	const struct puzzle *puzzle;
	const struct anchor *anchor;
	GArray *labels;
	struct state *opaque; /* a call that was inlined here, but whose callee has no graph */
	unsigned int descents;
	uint64_t place;
	const struct inlining *stack[MAX_DWARF_DEPTH]; /* innermost first */
};

static enum sense sense_of(const struct condition *step, enum relation jump)
{
	bool is_same;

	if (!step->relation || !jump ||
	    (step->relation <= RELATION_NOT_EQUAL) != (jump <= RELATION_NOT_EQUAL))
		return SENSE_NONE;
	if (jump <= RELATION_NOT_EQUAL)
		is_same = jump == step->relation;
	else if (step->has_constant)
		is_same =
			(jump == RELATION_LESS || jump == RELATION_NOT_GREATER) ==
			(step->relation == RELATION_LESS || step->relation == RELATION_NOT_GREATER);
	else /* The operands may have been swapped, which keeps a test strict. */
		is_same = (jump == RELATION_LESS || jump == RELATION_GREATER) ==
			  (step->relation == RELATION_LESS || step->relation == RELATION_GREATER);
	return is_same ? SENSE_JUMPS_IF_TRUE : SENSE_JUMPS_IF_FALSE;
}

/* An instruction may compare a narrower part, and extends the sign of its constant. */
static double cost_of_constants(const struct condition *a, const struct condition *b)
{
	int8_t difference = (int8_t)((uint8_t)a->constant - (uint8_t)b->constant);

	if (a->has_constant != b->has_constant)
		return COST_OF_LOST_CONSTANT;
	if (!a->has_constant || !difference)
		return 0;
	/* As when x < 8 becomes x <= 7. */
	return ABS(difference) == 1 && MAX(a->relation, b->relation) > RELATION_NOT_EQUAL
		       ? COST_OF_NEXT_CONSTANT
		       : COST_OF_OTHER_CONSTANT;
}

static bool calls_another(const struct anchor *anchor, const struct step *step)
{
	const char *callee = step->callee;

	if (!callee)
		return false;
	callee += g_str_has_prefix(callee, "__builtin_") ? strlen("__builtin_") : 0;
	return anchor->callee ? !symbols_are_akin(anchor->callee, callee) : anchor->is_indirect;
}

static void add_label(GArray *labels, struct label label)
{
	array_for_each(struct label, known, labels) {
		if (labels_are_equal(*known, label)) {
			known->cost = MIN(known->cost, label.cost);
			return;
		}
	}
	if (labels->len <= MAX_LABELS)
		g_array_append_val(labels, label);
}

void labels_add_readings(GArray *labels, const struct anchor *anchor, struct state *state,
			 double cost)
{
	const struct step *step = state->step;

	if (step->kind != STEP_IF) {
		add_label(labels,
			  (struct label){ state, SENSE_NONE,
					  cost + COST_OF_LOST_CALL * calls_another(anchor, step) });
		return;
	}

	enum sense known = sense_of(&step->condition, anchor->condition.relation);

	cost += cost_of_constants(&step->condition, &anchor->condition);
	for (enum sense sense = SENSE_JUMPS_IF_TRUE; sense <= SENSE_JUMPS_IF_FALSE; sense++)
		add_label(labels, (struct label){ state, sense,
						  cost + COST_OF_OTHER_SENSE *
								  (known ? known != sense : 0.5) });
}

/* INFINITY if an anchor of this kind cannot stand for it. */
static double cost_of_spot(enum step_kind kind, const struct spot *spot)
{
	bool is_lowered = kind == STEP_IF && spot->step->kind == STEP_SWITCH;

	if (spot->step->kind != kind && !is_lowered)
		return INFINITY;
	return spot->is_near ? COST_OF_OTHER_PLACE : is_lowered ? COST_OF_LOWERED_SWITCH : 0;
}

static void add_steps_at(struct lister *lister, struct graph *graph, struct state *caller,
			 uint64_t place)
{
	graph_for_each_spot(spot, graph, place)
	{
		double cost = cost_of_spot(lister->anchor->kind, spot);

		if (!isinf(cost))
			labels_add_readings(
				lister->labels, lister->anchor,
				pathfinder_state(lister->puzzle->finder, caller, spot->step), cost);
	}
}

/* Of the `depth` calls that lead to the anchor, any may be inlined in the graph already. */
static void descend(struct lister *lister, struct graph *graph, struct state *caller, size_t depth)
{
	const struct puzzle *puzzle = lister->puzzle;

	if (lister->descents++ > MAX_DESCENTS || (caller && caller->depth >= MAX_INLINE_DEPTH))
		return;
	if (lister->place)
		add_steps_at(lister, graph, caller, lister->place);
	/* A computed goto has no place. */
	if (lister->anchor->kind == STEP_SWITCH)
		add_steps_at(lister, graph, caller, 0);
	while (depth--) {
		uint64_t site = drift_follow(puzzle->drift, lister->stack[depth]->site);

		graph_for_each_spot(spot, graph, site)
		{
			const GPtrArray *callees = spot->step->callees;

			if (!site || spot->step->kind != STEP_CALL)
				continue;

			struct state *call = pathfinder_state(puzzle->finder, caller, spot->step);

			if (!callees)
				lister->opaque = call;
			for (unsigned int i = 0; callees && i < callees->len; i++)
				descend(lister, callees->pdata[i], call, depth);
		}
	}
}

static void add_returns(const struct puzzle *puzzle, GArray *labels)
{
	graph_for_each_spot(spot, puzzle->root, 0)
	{
		if (spot->step->kind == STEP_RETURN)
			add_label(labels, (struct label){ pathfinder_state(puzzle->finder, NULL,
									   spot->step) });
	}
}

/* All but the guest's code lies inside the host's first step. */
static void descend_into_guest(struct lister *lister, size_t depth)
{
	const struct puzzle *puzzle = lister->puzzle;
	const struct step *steps = puzzle->root->entry.to->steps;

	while (depth--) {
		const struct inlining *inlining = lister->stack[depth];

		if (inlining_is_guest(inlining) &&
		    graph_of_inlining(puzzle->unit, puzzle->drift, inlining) == puzzle->guest) {
			descend(lister, puzzle->guest,
				pathfinder_state(puzzle->finder, NULL, &steps[1]), depth);
			return;
		}
	}
	lister->opaque = pathfinder_state(puzzle->finder, NULL, &steps[0]);
}

static void label_anchor(const struct puzzle *puzzle, const struct anchor *anchor, GArray *labels)
{
	struct lister lister;
	size_t depth = 0;

	lister.puzzle = puzzle;
	lister.anchor = anchor;
	lister.labels = labels;
	lister.opaque = NULL;
	lister.descents = 0;
	lister.place = drift_follow(puzzle->drift, anchor->place);
	for (const struct inlining *at = anchor->inlining; at && at->caller; at = at->caller)
		lister.stack[depth++] = at;
	if (puzzle->guest)
		descend_into_guest(&lister, anchor->kind == STEP_RETURN ? 0 : depth);
	else if (anchor->kind == STEP_RETURN)
		add_returns(puzzle, labels);
	else
		descend(&lister, puzzle->root, NULL, depth);
	if (labels->len > MAX_LABELS || anchor->condition.relation == RELATION_UNORDERED)
		g_array_set_size(labels, 0);
	if (!labels->len && lister.opaque)
		add_label(labels, (struct label){ lister.opaque, SENSE_INSIDE });
}

static void add_callee_at(struct graph *graph, uint64_t site, struct graph *callee)
{
	graph_for_each_spot(spot, graph, site)
	{
		if (spot->step->site != NO_SITE)
			step_add_callee((struct step *)spot->step, callee);
	}
}

/* GCC inlines an indirect call if it finds the target, or if an earlier profile told it. */
static void note_inlined_targets(const struct puzzle *puzzle)
{
	ptr_array_for_each(const struct inlining, inlining, puzzle->routine->inlinings) {
		uint64_t site = drift_follow(puzzle->drift, inlining->site);
		struct graph *callee =
			site ? graph_of_inlining(puzzle->unit, puzzle->drift, inlining) : NULL;

		for (const struct inlining *at = inlining->caller; callee && at; at = at->caller) {
			struct graph *caller =
				at->caller ? graph_of_inlining(puzzle->unit, puzzle->drift, at)
					   : puzzle->root;

			if (caller)
				add_callee_at(caller, site, callee);
		}
	}
}

static GArray *add_junction(struct puzzle *puzzle, const struct anchor *anchor)
{
	struct junction junction = { anchor, array_create(struct label), g_ptr_array_new() };

	g_array_append_val(puzzle->junctions, junction);
	return junction.labels;
}

void labels_list(struct puzzle *puzzle)
{
	note_inlined_targets(puzzle);
	array_for_each(const struct anchor, anchor, puzzle->routine->anchors)
		label_anchor(puzzle, anchor, add_junction(puzzle, anchor));
	add_label(add_junction(puzzle, NULL), (struct label){ 0 });
	add_returns(puzzle, add_junction(puzzle, NULL));
	array_for_each(const struct junction, junction, puzzle->junctions) {
		array_for_each(const struct label, label, junction->labels)
			g_ptr_array_add(junction->states, label->state);
	}
}
