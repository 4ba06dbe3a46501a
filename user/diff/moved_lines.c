#include "diff/moved_lines.h"

#include "diff/rows.h"

#define MAX_FUNCTIONS 200
#define MAX_LINES 40

/* Where a line is: in a function itself, or in a call that is inlined into it. */
struct place {
	const struct place *caller;
	const struct instance *instance;
};

struct moved_line {
	const struct place *place;
	struct location location;
	double old_share;
	double new_share;
	double change;
};

struct walk {
	const struct similarity *similarity;
	GPtrArray *places;
	GArray *lines;
};

static void add_line(struct walk *walk, const struct place *place, const struct line *old,
		     const struct line *new)
{
	struct moved_line line = { place, (old ?: new)->location,
				   old ? (double)old->count / walk->similarity->sums.old : 0,
				   new ? (double)new->count / walk->similarity->sums.new : 0 };

	line.change = fabs(line.new_share - line.old_share);
	if (line.old_share > 0 || line.new_share > 0)
		g_array_append_val(walk->lines, line);
}

static void add_instance(struct walk *walk, const struct place *caller, const struct instance *old,
			 const struct instance *new)
{
	struct place *place = g_memdup2(&(struct place){ caller, old ?: new }, sizeof(*place));

	g_ptr_array_add(walk->places, place);
	tree_for_each(const struct line, line, old ? old->lines : NULL)
		add_line(walk, place, line, new ? g_tree_lookup(new->lines, line) : NULL);
	tree_for_each(const struct line, line, new ? new->lines : NULL) {
		if (!old || !g_tree_lookup(old->lines, line))
			add_line(walk, place, NULL, line);
	}
	tree_for_each(const struct instance, callee, old ? old->callees : NULL)
		add_instance(walk, place, callee, new ? g_tree_lookup(new->callees, callee) : NULL);
	tree_for_each(const struct instance, callee, new ? new->callees : NULL) {
		if (!old || !g_tree_lookup(old->callees, callee))
			add_instance(walk, place, NULL, callee);
	}
}

/* A line can lie before its function's declaration. */
static int offset_in(const struct instance *instance, struct location location)
{
	return instance->checksum ? location.line_offset : (int16_t)location.line_offset;
}

static json_t *line_to_json(const struct moved_line *line)
{
	const struct place *place = line->place, *outermost = place;

	while (outermost->caller && outermost->caller->caller)
		outermost = outermost->caller;

	json_t *inlined = place->caller
				  ? diff_function_to_json(
					    place->instance->name,
					    json_pack("{s:i}", "call_offset",
						      offset_in(outermost->instance,
								outermost->instance->call_site)))
				  : json_null();

	return json_pack("{s:i, s:I, s:o, s:f, s:f}", "offset",
			 offset_in(place->instance, line->location), "discriminator",
			 (json_int_t)line->location.discriminator, "inlined", inlined,
			 "old_percent", diff_percent(line->old_share), "new_percent",
			 diff_percent(line->new_share));
}

ORDER_VALUES(most_changed_first, struct moved_line, change, FALLING)

static json_t *function_to_json(const struct similarity *similarity,
				const struct function_change *change)
{
	g_autoptr(GPtrArray) places = owning_list_create();
	g_autoptr(GArray) lines = array_create(struct moved_line);
	json_t *list = json_array();

	add_instance(&(struct walk){ similarity, places, lines }, NULL, change->old, change->new);
	g_array_sort(lines, most_changed_first);
	for (unsigned int i = 0; i < MIN(lines->len, MAX_LINES); i++)
		json_array_append_new(list,
				      line_to_json(&g_array_index(lines, struct moved_line, i)));
	return json_pack("{s:o, s:o}", "symbol", json_text(change->name), "lines", list);
}

json_t *moved_lines_to_json(const struct similarity *similarity)
{
	json_t *list = json_array();

	array_for_each(const struct function_change, change, similarity->functions) {
		if (json_array_size(list) == MAX_FUNCTIONS || diff_percent(change->moved) == 0)
			break;
		json_array_append_new(list, function_to_json(similarity, change));
	}
	return list;
}
