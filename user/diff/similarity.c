#include "diff/similarity.h"

#include <math.h>

static double sum_of_instance(const struct instance *instance)
{
	if (!instance)
		return 0;

	double sum = instance_own_count(instance);

	tree_for_each(const struct instance, callee, instance->callees)
		sum += sum_of_instance(callee);
	return sum;
}

double sum_of_lines(const struct profile *profile)
{
	double sum = 0;

	tree_for_each(const struct instance, function, profile->functions)
		sum += sum_of_instance(function);
	return sum;
}

static double common_share(const struct instance *old, const struct instance *new, struct sums sums)
{
	double common = 0;

	if (!old || !new || old->checksum != new->checksum)
		return 0;
	tree_for_each(const struct line, line, old->lines) {
		const struct line *other = g_tree_lookup(new->lines, line);

		if (other && line->count && other->count)
			common += fmin((double)line->count / sums.old,
				       (double)other->count / sums.new);
	}
	tree_for_each(const struct instance, callee, old->callees)
		common += common_share(callee, g_tree_lookup(new->callees, callee), sums);
	return common;
}

static void add_function(struct similarity *similarity, const struct instance *old,
			 const struct instance *new)
{
	struct sums of_profiles = similarity->sums;
	struct sums own = { sum_of_instance(old), sum_of_instance(new) };

	if (!own.old && !own.new)
		return;

	double common = common_share(old, new, of_profiles);
	struct function_change change = { g_strdup((old ?: new)->name),
					  old,
					  new,
					  own.old / of_profiles.old,
					  own.new / of_profiles.new,
					  common_share(old, new, own) };
	double mean_share = (change.old_share + change.new_share) / 2;

	change.moved = fmax(mean_share - common, 0);
	similarity->overall += common;
	similarity->as_llvm +=
		change.similarity * (1 - fabs(change.old_share - change.new_share)) * mean_share;
	g_array_append_val(similarity->functions, change);
}

/* A line gets its largest count, as it does in a profile for a compiler without discriminators. */
static void fold_instance(struct profile *profile, struct instance *folded,
			  const struct instance *instance)
{
	folded->checksum = instance->checksum;
	tree_for_each(const struct line, line, instance->lines) {
		struct line *whole =
			profile_line(folded, (struct location){ line->location.line_offset });

		whole->count = MAX(whole->count, line->count);
	}
	tree_for_each(const struct instance, callee, instance->callees) {
		struct location call_site = { callee->call_site.line_offset };

		fold_instance(profile, profile_callee(profile, folded, call_site, callee->name),
			      callee);
	}
}

static struct profile *fold_discriminators(const struct profile *profile)
{
	struct profile *folded = profile_create();

	tree_for_each(const struct instance, function, profile->functions)
		fold_instance(folded, profile_function(folded, function->name), function);
	return folded;
}

ORDER_VALUES(compare_moves, struct function_change, moved, FALLING)

static void function_change_deinit(void *change)
{
	g_free(((struct function_change *)change)->name);
}

struct similarity *similarity_create(const struct profile *old, const struct profile *new,
				     bool by_line)
{
	struct similarity *similarity = g_new0(struct similarity, 1);

	if (by_line) {
		old = similarity->folded[0] = fold_discriminators(old);
		new = similarity->folded[1] = fold_discriminators(new);
	}
	similarity->sums = (struct sums){ fmax(sum_of_lines(old), 1), fmax(sum_of_lines(new), 1) };
	similarity->functions = array_create(struct function_change);
	g_array_set_clear_func(similarity->functions, function_change_deinit);
	tree_for_each(const struct instance, function, old->functions)
		add_function(similarity, function, g_tree_lookup(new->functions, function));
	tree_for_each(const struct instance, function, new->functions) {
		if (!g_tree_lookup(old->functions, function))
			add_function(similarity, NULL, function);
	}
	g_array_sort(similarity->functions, compare_moves);
	return similarity;
}

void similarity_destroy(struct similarity *similarity)
{
	if (!similarity)
		return;
	g_array_unref(similarity->functions);
	profile_destroy(similarity->folded[0]);
	profile_destroy(similarity->folded[1]);
	g_free(similarity);
}
