/* From the two operands of `diff` to what is compared: profiles, and the new binaries. */
#include <string.h>

#include "base/json.h"
#include "binary/loan.h"
#include "diff/diff.h"
#include "diff/match_view.h"
#include "diff/similarity.h"
#include "export/builds.h"
#include "export/manifest.h"
#include "export/request.h"
#include "format/gcc_releases.h"
#include "input/operand.h"

struct side {
	struct operand *operand; /* NULL on the new side, if there is only --binary */
	/* For counts. Their profile becomes the operand's file. */
	struct input *input;
	GPtrArray *builds;
	json_t *manifest; /* of a profile file, or only the shapes of counts; or NULL */
};

struct comparison {
	struct input_options options;
	struct diff_thresholds thresholds;
	const struct listener *listener;
	struct side old;
	struct side new;
	GPtrArray *opened;   /* struct binary: the new ones that are of no build */
	GPtrArray *binaries; /* all the new ones */
};

static void side_deinit(struct side *side)
{
	g_clear_pointer(&side->builds, g_ptr_array_unref);
	json_decref(side->manifest);
	input_destroy(side->input);
	operand_destroy(side->operand);
}

static bool is_kind(const struct side *side, enum operand_kind kind)
{
	return side->operand && side->operand->kind == kind;
}

static bool check_kinds(const struct comparison *comparison, GError **error)
{
	const struct side *old = &comparison->old, *new = &comparison->new;

	if (is_kind(old, OPERAND_BINARY))
		return fail_as(error, FAILURE_USAGE,
			       "%s is a binary. The old profile comes first, as in spgo-bpf diff "
			       "app.prof build/app",
			       old->operand->name);
	if (comparison->thresholds.min_similarity_percent &&
	    (!new->operand || is_kind(new, OPERAND_BINARY)))
		return fail_as(error, FAILURE_USAGE,
			       "--min-similarity needs two profiles. For a profile and a binary, "
			       "use --min-match.");
	if (filter_is_set(&comparison->options.filter) && !is_kind(old, OPERAND_COUNTS) &&
	    !is_kind(new, OPERAND_COUNTS))
		return fail_as(error, FAILURE_USAGE,
			       "neither input holds counts, and a profile has no times, labels or "
			       "builds to select by. Give those options to export.");
	return true;
}

/* For the oldest compiler that reads `like`, which may be NULL. */
static struct export_options options_like(const struct profile_file *like)
{
	if (!like || like->format != &format_gcc)
		return (struct export_options){ &format_llvm, .shares_files = true,
						.no_probes = like && !like->profile->has_probes };

	unsigned int version = gcc_nearest_reader(like->gcc_file_version, OLDEST_TESTED_GCC);

	/* GCC 12 and 13 share a file version, but only 13 has discriminators. */
	if (profile_has_discriminators(like->profile))
		version = MAX(version, FIRST_GCC_WITH_LINE_DISCRIMINATORS);
	return (struct export_options){ &format_gcc, version, .shares_files = true };
}

/* The new binary may be the very build that was recorded, and its only copy. */
static void offer_new_binary(const struct comparison *comparison, const struct input *input)
{
	auto_ptr(binary) binary = is_kind(&comparison->new, OPERAND_BINARY)
					  ? binary_open_quietly(comparison->new.operand->path)
					  : NULL;

	ptr_array_for_each(const struct counts, counts, input->sums) {
		if (binary && !strcmp(counts->build_id, binary->build_id))
			g_ptr_array_add(comparison->options.binaries, g_strdup(binary->path));
	}
}

static bool export_side(const struct comparison *comparison, struct side *side,
			const struct export_options *options, GError **error)
{
	json_t *shapes = NULL;
	bool ok = export_and_parse(side->builds, options, comparison->listener,
				   &side->operand->file, &shapes, error);

	side->manifest = json_pack("{s:o*}", "shapes", shapes);
	return ok;
}

/* Counts become a profile as `export` makes it, in the format of the other side's file. */
static bool load(const struct comparison *comparison, struct side *side, const struct side *other,
		 GError **error)
{
	struct operand *operand = side->operand;
	struct export_options options = export_options_for(
		&comparison->options, options_like(other->operand ? other->operand->file : NULL));

	options.wants_shapes = side == &comparison->old;
	if (is_kind(side, OPERAND_COUNTS)) {
		if (!input_open_one(&comparison->options, operand->path, comparison->listener,
				    &side->input, error))
			return false;
		offer_new_binary(comparison, side->input);
		return export_choose_builds(side->input, &options, &side->builds, error) &&
		       export_side(comparison, side, &options, error);
	}
	if (is_kind(side, OPERAND_PROFILE) && !sum_of_lines(operand->file->profile))
		return fail_with(error,
				 "%s has no counts, so there is nothing to compare. Export it "
				 "again from a recording that took samples.",
				 operand->name);
	if (is_kind(side, OPERAND_PROFILE))
		side->manifest = manifest_find(operand->name);
	return true;
}

/* Only counts can still become a profile of lines. `other` names what has no pseudo-probes. */
static bool do_without_probes(const struct comparison *comparison, struct side *side,
			      const char *other, GError **error)
{
	struct export_options options =
		export_options_for(&comparison->options, options_like(NULL));

	if (!side->operand || !side->operand->file || !side->operand->file->profile->has_probes)
		return true;
	if (!is_kind(side, OPERAND_COUNTS))
		return fail_with(error,
				 "%s counts pseudo-probes, and %s has none, so nothing in them "
				 "corresponds. Build both with " PROBE_FLAG
				 ", or export the profile with --no-probes.",
				 side->operand->name, other);
	options.no_probes = true;
	options.wants_shapes = side == &comparison->old;
	g_clear_pointer(&side->operand->file, profile_file_destroy);
	json_decref(g_steal_pointer(&side->manifest));
	return export_side(comparison, side, &options, error);
}

/* Probes are compared only if both sides have them, and the new binaries at `paths` too. */
static bool agree_on_probes(struct comparison *comparison, const struct outline *outline,
			    const GPtrArray *paths, GError **error)
{
	const struct operand *old = comparison->old.operand, *new = comparison->new.operand;
	const char *without = NULL;

	if (!old->file->profile->has_probes)
		without = old->name;
	else if (new && new->file && !new->file->profile->has_probes)
		without = new->name;
	else if (paths->len && !outline_has_probes(outline))
		without = paths->pdata[0];
	return !without || (do_without_probes(comparison, &comparison->old, without, error) &&
			    do_without_probes(comparison, &comparison->new, without, error));
}

static bool has_build(const struct side *side, const struct binary *binary)
{
	for (unsigned int i = 0; side->builds && i < side->builds->len; i++) {
		if (!strcmp(((const struct build *)side->builds->pdata[i])->binary->build_id,
			    binary->build_id))
			return true;
	}
	return false;
}

static void add_binary(struct comparison *comparison, struct binary *binary)
{
	ptr_array_for_each(const struct binary, known, comparison->binaries) {
		if (!strcmp(known->build_id, binary->build_id))
			return;
	}
	g_ptr_array_add(comparison->binaries, binary);
}

/* Unless `is_operand`, one that a side has counts for is left to that side. */
static bool add_file(struct comparison *comparison, const char *path, bool is_operand,
		     GError **error)
{
	auto_ptr(input) surroundings = input_create(&comparison->options, comparison->listener);
	const struct side *old = &comparison->old, *new = &comparison->new;
	struct binary *binary;

	if (!binary_open(path, &binary, error))
		return false;
	g_ptr_array_add(comparison->opened, binary);
	if (!binary_check_code(binary, error))
		return false;
	if (!is_operand && new->operand && (has_build(old, binary) || has_build(new, binary)))
		return true;
	if (is_kind(new, OPERAND_COUNTS))
		return fail_with(error,
				 "%s has build id %s, for which neither input has counts. Name a "
				 "build that was recorded, or leave out --binary.",
				 path, binary->build_id);
	build_find_debug_files(old->input ?: surroundings, binary);
	add_binary(comparison, binary);
	return true;
}

static bool find_new_binaries(struct comparison *comparison, GError **error)
{
	const GPtrArray *named = comparison->options.binaries;
	const struct side *new = &comparison->new;

	if (is_kind(new, OPERAND_BINARY) && !add_file(comparison, new->operand->path, true, error))
		return false;
	for (unsigned int i = 0; i < named->len; i++) {
		if (!add_file(comparison, named->pdata[i], false, error))
			return false;
	}
	for (unsigned int i = 0; new->builds &&i < new->builds->len; i++)
		add_binary(comparison, ((struct build *)new->builds->pdata[i])->binary);
	if (comparison->thresholds.min_match_percent && !comparison->binaries->len)
		return fail_with(error,
				 "--min-match needs the new binary. Name it with --binary ELF.");
	return true;
}

static struct diff_side describe_side(const struct side *side)
{
	if (!side->operand)
		return (struct diff_side){ 0 };
	return (struct diff_side){ side->operand->name, is_kind(side, OPERAND_COUNTS),
				   side->operand->file, side->builds, side->manifest };
}

/* An upper bound can fail a threshold, but not pass it. */
static void fail_unknown_match(json_t *diff, double least)
{
	const json_t *match = json_object_get(diff, "match");
	double most = number_at(match, "lines_percent"),
	       known = (most - number_at(match, "unknown_percent")) *
		       (1 - number_at(match, "elsewhere_percent") / 100);

	if ((match_is_unknown(match) || match_is_partial(match)) && known < least && least <= most)
		json_array_append_new(json_object_get(diff, "failed"),
				      json_pack("{s:s, s:f, s:f, s:b}", "threshold", "min-match",
						"min_percent", least, "percent", known,
						"is_unknown", true));
}

static bool compare(struct comparison *comparison, json_t **result, GError **error)
{
	struct side *old = &comparison->old, *new = &comparison->new;
	const struct filter *filter = &comparison->options.filter;
	auto_ptr(outline) outline = outline_create();
	g_autoptr(GPtrArray) paths = g_ptr_array_new();

	if (!check_kinds(comparison, error) || !load(comparison, old, new, error) ||
	    !load(comparison, new, old, error))
		return false;
	filter_warn_of_idle_weights(filter, filter->applied_weights, comparison->listener);
	if (!find_new_binaries(comparison, error))
		return false;
	ptr_array_for_each(struct binary, binary, comparison->binaries) {
		auto_ptr(loan) loan = NULL;

		g_ptr_array_add(paths, is_kind(new, OPERAND_BINARY) &&
						       !strcmp(binary->path, new->operand->path)
					       ? (char *)new->operand->name
					       : binary->path);
		if (!binary_borrow_files(binary, &loan, error) ||
		    !outline_add(outline, binary, old->operand->file->format == &format_gcc,
				 comparison->options.threads, error))
			return false;
	}
	if (!agree_on_probes(comparison, outline, paths, error))
		return false;
	*result = diff_to_json(&(struct diff){ describe_side(old), describe_side(new),
					       paths->len ? outline : NULL, paths,
					       comparison->thresholds });
	fail_unknown_match(*result, comparison->thresholds.min_match_percent);
	return true;
}

bool diff_operands(const struct input_options *options, struct diff_thresholds thresholds,
		   const struct listener *listener, json_t **result, GError **error)
{
	g_autoptr(GHashTable) weights_of_either_side = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) opened = g_ptr_array_new_with_free_func(binary_free);
	g_autoptr(GPtrArray) binaries = g_ptr_array_new();
	struct comparison comparison = { *options, thresholds, listener, .opened = opened,
					 .binaries = binaries };
	const GPtrArray *names = options->names;
	g_autoptr(GPtrArray) named =
		g_ptr_array_copy(options->binaries, (GCopyFunc)(void *)g_strdup, NULL);

	comparison.options.filter.applied_weights = weights_of_either_side;
	comparison.options.binaries = named;

	bool ok =
		operand_open(names->pdata[0], &comparison.old.operand, error) &&
		(names->len < 2 || operand_open(names->pdata[1], &comparison.new.operand, error)) &&
		compare(&comparison, result, error);

	side_deinit(&comparison.old);
	side_deinit(&comparison.new);
	return ok;
}
