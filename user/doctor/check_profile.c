#include <string.h>

#include "base/demangle.h"
#include "base/json.h"
#include "base/wording.h"
#include "binary/build_id.h"
#include "diff/match.h"
#include "diff/similarity.h"
#include "doctor/steps.h"
#include "export/manifest.h"
#include "input/match.h"
#include "report/names.h"
#include "verdict/verdict.h"

/* A share of the profile's counts. */
#define NOTABLY_MISNAMED 0.05

/* A profile for the other compiler may still be needed, and a link may be the recorder's. */
static void fix_by_export(struct finding *finding, const struct subject *subject, const char *path,
			  const struct profile_file *file)
{
	bool for_gcc = subject->reader.kind == COMPILER_GCC;
	bool replaces = for_gcc == (file->format == &format_gcc) &&
			g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
			!g_file_test(path, G_FILE_TEST_IS_SYMLINK);
	g_autofree char *name = g_path_get_basename(subject->binary->path);
	g_autofree char *fresh = g_strconcat(name, for_gcc ? ".afdo" : ".prof", NULL);
	g_autofree char *command = steps_export(subject, replaces ? path : fresh);

	finding_fix_by_command(finding, "Export it again from the recording", "%s", command);
}

static void check_format(struct diagnosis *diagnosis, const struct subject *subject,
			 const char *path, const struct profile_file *file)
{
	g_autofree char *objection = profile_file_objection(file, subject->reader);
	g_autofree char *reader = compiler_describe(subject->reader);
	g_autofree char *word = steps_path(path);

	if (!subject->reader.kind)
		return;
	if (objection)
		fix_by_export(diagnosis_add(diagnosis, "profile-format", FINDING_ERROR,
					    "%s will not read %s: %s.", reader, path, objection),
			      subject, path, file);
	else if (file->is_untidy)
		finding_fix_by_command(
			diagnosis_add(diagnosis, "profile-format", FINDING_ERROR,
				      "%s would misread or refuse %s, which has a byte-order mark "
				      "or blanks at the ends of lines.",
				      reader, path),
			"Remove them",
			"LC_ALL=C sed -i '1s/^\\xef\\xbb\\xbf//; s/[[:space:]]*$//' %s", word);
	else
		diagnosis_add(diagnosis, "profile-format", FINDING_OK, "%s reads the format of %s.",
			      reader, path);
}

static void check_discriminators(struct diagnosis *diagnosis, const struct subject *subject,
				 const struct profile_file *file)
{
	bool is_wanted = subject->traits->is_flow_sensitive;

	if (subject->reader.kind != COMPILER_CLANG || file->profile->flow_sensitive == is_wanted)
		return;

	struct finding *finding =
		diagnosis_add(diagnosis, "discriminators", FINDING_WARNING,
			      "The %s has flow-sensitive discriminators, but the %s.",
			      is_wanted ? "binary" : "profile",
			      is_wanted ? "profile is not marked so" : "binary does not");

	if (!is_wanted)
		finding_fix_by_flags(finding, "Give both builds",
				     "-mllvm -enable-fs-discriminator");
	else if (file->format == &format_llvm_text)
		finding_fix_by_flags(finding, "If it is from such a build, rebuild with",
				     "-mllvm -profile-isfs");
	else
		finding_fix_by_recording(finding, subject);
}

/* Returns whether the profile's counts can be matched with the binary at all. */
static bool check_probes_agree(struct diagnosis *diagnosis, const struct subject *subject,
			       const char *path, const struct profile_file *file)
{
	const struct traits *traits = subject->traits;

	if (file->profile->has_probes && !traits->has_probes &&
	    recipe_for(subject->reader)->probes) {
		finding_fix_by_flags(
			diagnosis_add(diagnosis, "profile-probes", FINDING_ERROR,
				      "%s counts pseudo-probes, and this build has none, so the "
				      "compiler would ignore it.",
				      path),
			"Build it again with",
			recipe_probe_flags(recipe_for(subject->reader),
					   profile_kind_of(file->profile)));
		return false;
	}
	if (!file->profile->has_probes && traits->has_probes && !traits->unit_without_probes &&
	    file->format != &format_gcc)
		finding_fix_by_recording(
			diagnosis_add(diagnosis, "profile-probes", FINDING_WARNING,
				      "This build has pseudo-probes, but %s counts lines, which "
				      "edits to the source displace more easily.",
				      path),
			subject);
	return true;
}

/* A name less what flags and the environment add to it: suffixes, and Rust's hashes. */
static char *bare_name(const char *symbol)
{
	g_autofree char *whole =
		g_strndup(symbol, (strstr(symbol, UNIQUE_SUFFIX) ?: strchr(symbol, 0)) - symbol);
	char *bare = demangle(whole);

	/* clang mangles a static C function when it makes its name unique. */
	bare[strcspn(bare, "(")] = '\0';
	return bare;
}

/* The share of counts in functions that the binary has under another spelling. */
static double find_misnamed(const struct match *match, const GPtrArray *names, bool *is_unique)
{
	g_autoptr(GHashTable) bare_names = string_set_create();
	double share = 0;

	for (unsigned int i = 0; i < names->len; i++)
		g_hash_table_add(bare_names, bare_name(names->pdata[i]));
	array_for_each(const struct stale_function, stale, match->stale) {
		g_autofree char *bare = bare_name(stale->name);

		if (!stale->is_missing || !g_hash_table_contains(bare_names, bare))
			continue;
		share += stale->share;
		*is_unique |= !!strstr(stale->name, UNIQUE_SUFFIX);
	}
	return share;
}

/* Returns whether that explains the mismatch. */
static bool check_spelling(struct diagnosis *diagnosis, const struct subject *subject,
			   const struct match *match, const GPtrArray *names)
{
	bool is_unique = false, is_rust = subject->reader.kind == COMPILER_RUSTC;
	double share = find_misnamed(match, names, &is_unique);

	if (share < NOTABLY_MISNAMED ||
	    !(is_rust || is_unique || subject->traits->has_unique_names))
		return false;

	struct finding *finding = diagnosis_add(
		diagnosis, "profile-names", FINDING_ERROR,
		"%.0f%% of the counts are for functions whose symbols this build spells "
		"differently, as happens when %s.",
		100 * share,
		is_rust ? "the release of rustc, RUSTC_BOOTSTRAP or -Cmetadata differs"
			: "-funique-internal-linkage-names or the source's path differs");

	if (is_rust || (is_unique && subject->traits->has_unique_names)) {
		g_autofree char *command = steps_record(subject);

		finding_fix_by_command(finding,
				       is_rust ? "Record this build"
					       : "Spell each source's path as the recorded build "
						 "did, where even ./a.c is not a.c. Or record this "
						 "build",
				       "%s", command);
	} else {
		finding_fix_by_flags(finding, "Build it again with",
				     is_unique ? "-funique-internal-linkage-names"
					       : "-fno-unique-internal-linkage-names");
	}
	return true;
}

static void judge_match(struct diagnosis *diagnosis, const struct subject *subject,
			const char *path, const struct match *match, bool has_probes)
{
	g_autofree char *worst_in_full = name_for_people(
		match->stale->len ? g_array_index(match->stale, struct stale_function, 0).name
				  : "");
	g_autofree char *worst = name_shortened(worst_in_full);
	struct finding *finding;

	if (match->lines >= MATCH_OF_FRESH_PROFILE && match->unknown > MAX_UNKNOWN_SHARE) {
		diagnosis_add(diagnosis, "profile-match", FINDING_WARNING,
			      "Whether %s is stale is unknown: %.0f%% of its counts cannot be "
			      "checked. " MATCH_REMEDY,
			      path, 100 * match->unknown);
		return;
	}
	if (match->lines >= MATCH_OF_FRESH_PROFILE && match->elsewhere > MAX_UNKNOWN_SHARE) {
		diagnosis_add(diagnosis, "profile-match", FINDING_WARNING,
			      "%s fits this binary, but %.0f%% of its counts are for others, and "
			      "may be stale. " PARTIAL_MATCH_REMEDY,
			      path, 100 * match->elsewhere);
		return;
	}
	if (match->lines >= MATCH_OF_FRESH_PROFILE) {
		diagnosis_add(diagnosis, "profile-match", FINDING_OK,
			      "%.0f%% of its counts are %s.", 100 * match->lines,
			      has_probes ? MATCHED_PROBES
					 : "on lines that this build has in place");
		return;
	}
	if (match->functions < FUNCTIONS_OF_SAME_PROGRAM)
		finding =
			diagnosis_add(diagnosis, "wrong-binary", FINDING_ERROR,
				      "%s is mostly for another binary: only %.0f%% of its counts "
				      "are in functions that %s has. It lacks %s, for one.",
				      path, 100 * match->functions, subject->binary->path, worst);
	else
		finding = diagnosis_add(
			diagnosis, "profile-match",
			match->lines < MATCH_OF_USEFUL_PROFILE ? FINDING_ERROR : FINDING_WARNING,
			"%s is stale: only %.0f%% of its counts are %s. Most has changed in %s.",
			path, 100 * match->lines,
			has_probes ? MATCHED_PROBES
				   : "on lines that this source still has in place",
			worst);
	finding_fix_by_recording(finding, subject);
}

void check_profile(struct diagnosis *diagnosis, const struct subject *subject, const char *path,
		   struct profile_file *file)
{
	auto_ptr(outline) outline = outline_create();
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	bool for_gcc = file->format == &format_gcc;

	check_format(diagnosis, subject, path, file);
	if (!sum_of_lines(file->profile)) {
		finding_fix_by_recording(diagnosis_add(diagnosis, "profile-match", FINDING_ERROR,
						       "%s has no counts.", path),
					 subject);
		return;
	}
	/* The other compiler names and inlines differently, which would pass for staleness. */
	if (subject->traits->compiler.kind &&
	    for_gcc != (subject->traits->compiler.kind == COMPILER_GCC) &&
	    for_gcc != (subject->reader.kind == COMPILER_GCC))
		return;
	check_discriminators(diagnosis, subject, file);
	if (!check_probes_agree(diagnosis, subject, path, file) ||
	    !(file->profile->has_probes || traits_is_described(subject->traits)) ||
	    !outline_add(outline, subject->binary, for_gcc, subject->threads, NULL))
		return;
	outline_list_names(outline, names);
	profile_file_restore_names(file, names);

	json_auto_t *manifest = manifest_find(path);
	g_autoptr(GPtrArray) paths = g_ptr_array_new();

	g_ptr_array_add(paths, subject->binary->path);

	auto_ptr(match) match =
		match_create(file->profile, json_object_get(manifest, "shapes"), outline, paths);

	if (1 - match->functions < NOTABLY_MISNAMED ||
	    !check_spelling(diagnosis, subject, match, names))
		judge_match(diagnosis, subject, path, match, file->profile->has_probes);
}

static void check_samples(struct diagnosis *diagnosis, const struct subject *subject,
			  const struct input *input, const struct counts *counts)
{
	auto_ptr(run_totals) totals = run_totals_read(input->stores, input->sums);
	json_auto_t *verdict =
		verdict_create(counts, correction_foresee(counts, subject->binary), totals);
	g_autofree char *command = steps_record(subject);

	if (is_true_at(verdict, "enough"))
		diagnosis_add(diagnosis, "samples", FINDING_OK, "They are enough.");
	else if (number_at(verdict, "more_factor") <= 0)
		finding_fix_by_command(diagnosis_add(diagnosis, "samples", FINDING_WARNING,
						     "They are biased; spgo-bpf report says why."),
				       "Record again", "%s", command);
	else
		finding_fix_by_command(
			diagnosis_add(diagnosis, "samples", FINDING_WARNING,
				      "They are too few; spgo-bpf report says by how much."),
			"Record more", "%s", command);
}

static void explain_mismatch(struct diagnosis *diagnosis, const struct subject *subject,
			     const char *path, const struct input *input, const GError *error)
{
	const struct counts *busiest = input->sums->pdata[0];

	ptr_array_for_each(const struct counts, counts, input->sums) {
		if (counts_samples(counts) > counts_samples(busiest))
			busiest = counts;
	}
	finding_fix_by_recording(
		error_is(error, FAILURE_MISSING)
			? diagnosis_add(diagnosis, "wrong-binary", FINDING_ERROR,
					"%s holds no counts for the build id of %s. Most are for "
					"another binary, %s with build id %s.",
					path, subject->binary->path, busiest->path,
					busiest->build_id)
			: diagnosis_add(diagnosis, "wrong-binary", FINDING_ERROR, "%.*s",
					(int)strcspn(error->message, "\n"), error->message),
		subject);
}

bool check_counts(struct diagnosis *diagnosis, const struct subject *subject, const char *path,
		  const struct input *input, struct build *build)
{
	g_autoptr(GError) error = NULL;

	if (!match_counts(input, build, &error)) {
		explain_mismatch(diagnosis, subject, path, input, error);
		return false;
	}

	struct words samples = words_for_count((double)counts_samples(build->counts));

	if (build_id_is_stand_in(build->counts->build_id))
		diagnosis_add(diagnosis, "profile-match", FINDING_WARNING,
			      "%s holds %s samples of %s without a build id, which match this "
			      "binary only by its name and its code.",
			      path, samples.text, build->counts->path)
			->remedy =
			g_strdup("Give perf record --buildid-mmap, so that the build is known");
	else
		diagnosis_add(diagnosis, "profile-match", FINDING_OK,
			      "%s holds %s samples of this very build.", path, samples.text);
	check_samples(diagnosis, subject, input, build->counts);
	return true;
}
