#include "diff/match.h"

#include <string.h>

#include "export/libraries.h"
#include "export/shapes.h"
#include "profile/alignment.h"

struct matcher {
	struct match *match;
	struct aligner by_shapes;
	struct aligner by_profile; /* for the functions that have no shape */
	GHashTable *stale;	   /* from a name to its index in the match, plus 1 */
};

static double own_count_of(const struct instance *instance)
{
	double count = 0;

	tree_for_each(const struct line, line, instance->lines) {
		if (instance->checksum || line->location.line_offset < FIRST_NEGATIVE_OFFSET)
			count += (double)line->count;
	}
	return count;
}

static double count_of(const struct instance *instance)
{
	double count = own_count_of(instance);

	tree_for_each(const struct instance, callee, instance->callees)
		count += count_of(callee);
	return count;
}

static void add_stale(struct matcher *matcher, const char *name, bool is_missing, double count)
{
	GArray *stale = matcher->match->stale;
	unsigned int number = GPOINTER_TO_UINT(g_hash_table_lookup(matcher->stale, name));

	if (count <= 0)
		return;
	if (!number) {
		g_array_append_vals(stale, &(struct stale_function){ g_strdup(name), is_missing },
				    1);
		number = stale->len;
		g_hash_table_insert(matcher->stale, (char *)name, GUINT_TO_POINTER(number));
	}
	g_array_index(stale, struct stale_function, number - 1).share += count;
	matcher->match->functions += is_missing ? 0 : count;
}

static bool stays(const struct alignment *alignment, struct location location)
{
	return alignment_find(alignment, location.line_offset) == location.line_offset;
}

/* A compiler finds an inlined copy by the line of its call, so it is lost whole if that has moved.
 */
static void match_instance(struct matcher *matcher, const struct instance *instance, bool is_known)
{
	const struct alignment *alignment =
		aligner_get(&matcher->by_shapes, instance->name)
			?: aligner_get(&matcher->by_profile, instance->name);
	struct match *match = matcher->match;

	if (!alignment) {
		add_stale(matcher, instance->name, true, count_of(instance));
		return;
	}
	is_known &= alignment->is_reliable;
	tree_for_each(const struct line, line, instance->lines) {
		double count = line->location.line_offset < FIRST_NEGATIVE_OFFSET
				       ? (double)line->count
				       : 0;

		if (!stays(alignment, line->location)) {
			add_stale(matcher, instance->name, false, count);
			continue;
		}
		match->functions += count;
		match->lines += count;
		match->unknown += is_known ? 0 : count;
	}
	tree_for_each(const struct instance, callee, instance->callees) {
		if (stays(alignment, callee->call_site))
			match_instance(matcher, callee, is_known);
		else
			add_stale(matcher, instance->name, false, count_of(callee));
	}
}

/* A compiler counts the probes of a function only if its checksum is still the same. */
static void match_probes(struct matcher *matcher, const struct outline *outline,
			 const struct instance *instance)
{
	if (!outline_has_checksum(outline, instance->name, instance->checksum)) {
		add_stale(matcher, instance->name, !outline_has_probed(outline, instance->name),
			  count_of(instance));
		return;
	}

	double count = own_count_of(instance);

	matcher->match->functions += count;
	matcher->match->lines += count;
	tree_for_each(const struct instance, callee, instance->callees)
		match_probes(matcher, outline, callee);
}

static bool is_among(const json_t *binary, const GPtrArray *paths)
{
	ptr_array_for_each(const char, path, paths) {
		g_autofree char *new = library_lasting_name(path),
				*old = library_lasting_name(text_at(binary, "name") ?: "");

		if (!strcmp(old, new))
			return true;
	}
	return false;
}

/* A new binary that has the name of no old one is taken for the first, which is the program. */
static void read_shapes(const json_t *shapes, const GPtrArray *paths, struct outline *all,
			struct outline *not_given)
{
	unsigned int named = 0;

	for (size_t i = 0; i < json_array_size(shapes); i++)
		named += is_among(json_array_get(shapes, i), paths);
	for (size_t i = 0; i < json_array_size(shapes); i++) {
		const json_t *binary = json_array_get(shapes, i);

		shapes_read(binary, all);
		if (!is_among(binary, paths) && (i || named >= paths->len))
			shapes_read(binary, not_given);
	}
}

ORDER_VALUES(compare_shares, struct stale_function, share, FALLING)

static void stale_function_deinit(void *stale)
{
	g_free(((struct stale_function *)stale)->name);
}

struct match *match_create(const struct profile *profile, const json_t *shapes,
			   const struct outline *outline, const GPtrArray *paths)
{
	auto_ptr(outline) described = outline_create();
	auto_ptr(outline) not_given = outline_create();
	auto_ptr(outline) profiled = outline_create();
	g_autoptr(GHashTable) stale_names = g_hash_table_new(g_str_hash, g_str_equal);
	struct match *match = g_new0(struct match, 1);
	struct matcher matcher = {
		match, { described, outline }, { profiled, outline }, stale_names
	};
	double sum = 0;

	match->stale = array_create(struct stale_function);
	g_array_set_clear_func(match->stale, stale_function_deinit);
	read_shapes(shapes, paths, described, not_given);
	outline_add_profile(profiled, profile);
	tree_for_each(const struct instance, function, profile->functions) {
		if (outline_find_profiled(not_given, function->name) &&
		    !outline_find_profiled(outline, function->name)) {
			match->elsewhere += count_of(function);
			continue;
		}
		sum += count_of(function);
		if (profile->has_probes)
			match_probes(&matcher, outline, function);
		else
			match_instance(&matcher, function, true);
	}
	aligner_deinit(&matcher.by_shapes);
	aligner_deinit(&matcher.by_profile);
	match->elsewhere /= MAX(sum + match->elsewhere, 1);
	sum = MAX(sum, 1);
	match->functions /= sum;
	match->lines /= sum;
	match->unknown /= sum;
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
