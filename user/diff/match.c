/*
 * That a line offset still has code proves little: after an edit, the next statement stands there.
 * So each function's lines and calls are aligned with the binary's, by the cheapest sequence of
 * shifts (Viterbi's algorithm). A line fits if its shift is 0.
 */
#include "diff/match.h"

#include "profile/naming.h"

#define MAX_SHIFT 48
#define UNSHIFTED MAX_SHIFT
#define REWRITTEN (2 * MAX_SHIFT + 1) /* the state in which no shift explains the lines */
#define STATES (REWRITTEN + 1)

/* Optimizers drop lines too, so one missing line is no reason to assume an edit. */
#define COST_OF_EDIT 30
#define COST_OF_MISPLACED_CALL 20
#define COST_OF_MISSING_LINE 10
#define COST_OF_REWRITTEN_LINE 6
#define COST_OF_SHIFTED_LINE 1

/* The cheapest way to be in one state. */
struct path {
	uint64_t cost;
	double fitting_count;
};

static const char *stem_of(const char *name, bool for_gcc, GString *buffer)
{
	g_autofree char *stem = for_gcc ? naming_stem(name) : NULL;

	return stem ? g_string_assign(buffer, stem)->str : name;
}

/* Sums all instances of each function, by line alone. Inlined calls become call targets. */
static struct profile *flatten(const struct profile *profile, bool for_gcc)
{
	g_autoptr(GPtrArray) instances = profile_instances(profile);
	g_autoptr(GString) buffer = g_string_new(NULL);
	struct profile *flat = profile_create();

	ptr_array_for_each(const struct instance, instance, instances) {
		struct instance *function =
			profile_function(flat, stem_of(instance->name, for_gcc, buffer));

		tree_for_each(const struct line, line, instance->lines) {
			struct line *sum = profile_line(
				function, (struct location){ line->location.line_offset });

			add_count(&sum->count, line->count);
			tree_for_each(const struct call_target, target, line->targets)
				profile_target(flat, sum, stem_of(target->name, for_gcc, buffer));
		}
		tree_for_each(const struct instance, callee, instance->callees) {
			struct location call_site = { callee->call_site.line_offset };

			profile_target(flat, profile_line(function, call_site),
				       stem_of(callee->name, for_gcc, buffer));
		}
	}
	return flat;
}

static void charge_line(const struct outline *outline, const struct outlined *function,
			const struct line *line, struct path paths[STATES])
{
	int first_offset = line->location.line_offset - MAX_SHIFT;
	uint64_t call_costs[REWRITTEN] = { 0 };

	tree_for_each(const struct call_target, target, line->targets) {
		const struct outlined *callee = outline_find(outline, target->name);

		if (!callee || !outlined_calls(function, callee))
			continue;
		for (int state = 0; state < REWRITTEN; state++) {
			if (!outlined_calls_at(function, callee, first_offset + state))
				call_costs[state] = COST_OF_MISPLACED_CALL;
		}
	}
	for (int state = 0; state < REWRITTEN; state++) {
		bool has_code = outlined_has_line(function, first_offset + state);

		paths[state].cost += call_costs[state] + (has_code ? 0 : COST_OF_MISSING_LINE);
		if (state != UNSHIFTED)
			paths[state].cost += COST_OF_SHIFTED_LINE;
		else if (has_code)
			paths[state].fitting_count += (double)line->count;
	}
	paths[REWRITTEN].cost += COST_OF_REWRITTEN_LINE;
}

static struct path cheapest(const struct path paths[STATES])
{
	struct path best = paths[UNSHIFTED];

	for (int state = 0; state < STATES; state++) {
		if (paths[state].cost < best.cost)
			best = paths[state];
	}
	return best;
}

/* The first and last lines are usually the prologue's and the return's, which inlining drops. */
static bool is_outermost(const struct instance *profiled, const struct line *line)
{
	GTreeNode *node = g_tree_lookup_node(profiled->lines, line);
	GTreeNode *next = g_tree_node_next(node);

	return !g_tree_node_previous(node) || !next ||
	       ((const struct line *)g_tree_node_key(next))->location.line_offset >=
		       FIRST_NEGATIVE_OFFSET;
}

static double fitting_count(const struct outline *outline, const struct outlined *function,
			    const struct instance *profiled, bool lost_its_body)
{
	struct path paths[STATES];

	for (int state = 0; state < STATES; state++)
		paths[state] = (struct path){ state == UNSHIFTED ? 0 : COST_OF_EDIT };
	tree_for_each(const struct line, line, profiled->lines) {
		if (line->location.line_offset >= FIRST_NEGATIVE_OFFSET)
			continue;
		if (lost_its_body && is_outermost(profiled, line) &&
		    !outlined_has_line(function, line->location.line_offset)) {
			paths[UNSHIFTED].fitting_count += (double)line->count;
			continue;
		}

		struct path edited = cheapest(paths);

		edited.cost += COST_OF_EDIT;
		for (int state = 0; state < STATES; state++) {
			if (edited.cost < paths[state].cost)
				paths[state] = edited;
		}
		charge_line(outline, function, line, paths);
	}
	return cheapest(paths).fitting_count;
}

static double whole_count(const struct instance *profiled)
{
	double count = 0;

	tree_for_each(const struct line, line, profiled->lines) {
		if (line->location.line_offset < FIRST_NEGATIVE_OFFSET)
			count += (double)line->count;
	}
	return count;
}

ORDER_VALUES(compare_shares, struct stale_function, share, FALLING)

static void stale_function_deinit(void *stale)
{
	g_free(((struct stale_function *)stale)->name);
}

struct match *match_create(const struct profile *profile, const struct outline *outline,
			   bool for_gcc)
{
	auto_ptr(profile) flat = flatten(profile, for_gcc);
	struct match *match = g_new0(struct match, 1);
	double sum = 0;

	match->stale = array_create(struct stale_function);
	g_array_set_clear_func(match->stale, stale_function_deinit);
	tree_for_each(const struct instance, profiled, flat->functions) {
		const struct outlined *function = outline_find(outline, profiled->name);
		double count = whole_count(profiled);
		double fitting = 0;

		if (function && count)
			fitting =
				fitting_count(outline, function, profiled,
					      !outlined_has_body(function) &&
						      g_tree_lookup(profile->functions, profiled));
		sum += count;
		match->functions += function ? count : 0;
		match->lines += fitting;
		if (fitting < count) {
			struct stale_function stale = { g_strdup(profiled->name), !function,
							count - fitting };

			g_array_append_val(match->stale, stale);
		}
	}
	sum = MAX(sum, 1);
	match->functions /= sum;
	match->lines /= sum;
	array_for_each(struct stale_function, stale, match->stale)
		stale->share /= sum;
	g_array_sort(match->stale, compare_shares);
	return match;
}

void match_destroy(struct match *match)
{
	if (!match)
		return;
	g_array_unref(match->stale);
	g_free(match);
}
