#include "export/carry.h"

#include "profile/alignment.h"

/* With less, the other functions tell nothing about which program it is. */
#define LEAST_BESIDE_MAIN 0.05

struct tally {
	double all;
	double kept;
};

/* The elements of `tree` start with a struct location. */
static void move_all(GTree *tree, const struct alignment *alignment)
{
	g_autoptr(GPtrArray) moving = g_ptr_array_new();
	g_autoptr(GPtrArray) gone = g_ptr_array_new();

	tree_for_each(struct location, location, tree) {
		int offset = alignment_find(alignment, location->line_offset);

		if (offset != location->line_offset)
			g_ptr_array_add(offset == LINE_IS_GONE ? gone : moving, location);
	}
	ptr_array_for_each(struct location, location, gone)
		g_tree_remove(tree, location);
	ptr_array_for_each(struct location, location, moving)
		g_tree_steal(tree, location);
	ptr_array_for_each(struct location, location, moving) {
		location->line_offset = alignment_find(alignment, location->line_offset);
		g_tree_replace(tree, location, location);
	}
}

static struct tally carry_instance(struct aligner *aligner, struct instance *instance,
				   bool between_architectures)
{
	bool stays = between_architectures &&
		     outlined_share_source(outline_find_profiled(aligner->old, instance->name),
					   outline_find_profiled(aligner->new, instance->name));
	const struct alignment *alignment = stays ? NULL : aligner_get(aligner, instance->name);
	struct tally tally = { instance_own_count(instance) };

	tree_for_each(struct instance, callee, instance->callees) {
		struct tally inner = carry_instance(aligner, callee, between_architectures);

		tally.all += inner.all;
		if (!alignment ||
		    alignment_find(alignment, callee->call_site.line_offset) != LINE_IS_GONE)
			tally.kept += inner.kept;
	}
	if (alignment) {
		move_all(instance->lines, alignment);
		move_all(instance->callees, alignment);
	}
	tally.kept += instance_own_count(instance);
	if (tally.kept < tally.all)
		instance->total = (uint64_t)((double)instance->total * (tally.kept / tally.all));
	return tally;
}

void carry_counts(struct profile *profile, const struct outline *old, const struct outline *new,
		  bool between_architectures)
{
	__attribute__((cleanup(aligner_deinit))) struct aligner aligner = { old, new };
	g_autoptr(GPtrArray) emptied = g_ptr_array_new();

	tree_for_each(struct instance, function, profile->functions) {
		struct tally tally = carry_instance(&aligner, function, between_architectures);

		if (tally.all > 0 && tally.kept <= 0)
			g_ptr_array_add(emptied, function);
	}
	/* A compiler would take them for cold. */
	ptr_array_for_each(struct instance, function, emptied)
		g_tree_remove(profile->functions, function);
}

double carry_known_share(const struct profile *profile, const struct outline *new)
{
	struct tally tally = { 0 };
	double in_main = 0;

	tree_for_each(const struct instance, function, profile->functions) {
		bool is_main = !strcmp(function->name, "main");

		*(is_main ? &in_main : &tally.all) += (double)function->total;
		tally.kept += !is_main && outline_find_profiled(new, function->name)
				      ? (double)function->total
				      : 0;
	}
	return tally.all > LEAST_BESIDE_MAIN * in_main ? tally.kept / tally.all : 1;
}
