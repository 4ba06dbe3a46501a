#include "input/match.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "binary/build_id.h"
#include "perfdata/misfit.h"

/* Adds them to an error, and returns false. */
static bool list_binaries(const GPtrArray *sums, GError **error)
{
	ptr_array_for_each(const struct counts, counts, sums)
		error_add_line(error, "  %s (build id %s, %" PRIu64 " samples)", counts->path,
			       counts->build_id, counts_samples(counts));
	return false;
}

/* The recorded binary that the user probably took `binary` for, or NULL. */
static const struct counts *find_lookalike(const GPtrArray *sums, const struct binary *binary)
{
	g_autofree char *name = g_path_get_basename(binary_counted_path(binary));
	const struct counts *of_same_kind = NULL;
	unsigned int same_kind = 0;

	ptr_array_for_each(const struct counts, counts, sums) {
		g_autofree char *recorded_name = g_path_get_basename(counts->path);

		if (sums->len == 1 || !strcmp(name, recorded_name))
			return counts;
		if (counts->is_program == binary->is_program) {
			of_same_kind = counts;
			same_kind++;
		}
	}
	return same_kind == 1 ? of_same_kind : NULL;
}

static bool refuse_other_build(const GPtrArray *sums, const struct binary *binary, GError **error)
{
	const struct counts *meant = find_lookalike(sums, binary);

	if (meant)
		return fail_as(error, FAILURE_MISSING,
			       "%s has build id %s, but the counts are for %s with build id %s. "
			       "Name the very build that was recorded, or record this one.",
			       binary->path, binary->build_id, meant->path, meant->build_id);
	fail_as(error, FAILURE_MISSING,
		"%s has build id %s, for which there are no counts. Record it, or name one of "
		"these builds:",
		binary->path, binary->build_id);
	return list_binaries(sums, error);
}

/* The sums are in the order of their ids, so thousands of binaries do not each pass over all. */
static GPtrArray *find_by_prefix(const GPtrArray *sums, const char *prefix)
{
	struct counts **all = (struct counts **)sums->pdata;
	GPtrArray *found = g_ptr_array_new();
	unsigned int first = 0;

	for (unsigned int end = sums->len; first < end;) {
		unsigned int middle = first + (end - first) / 2;

		if (strcmp(all[middle]->build_id, prefix) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	for (; first < sums->len && g_str_has_prefix(all[first]->build_id, prefix); first++)
		g_ptr_array_add(found, all[first]);
	return found;
}

/* The counts without a build id that have the binary's path, or else its base name. */
static GPtrArray *find_namesakes(const GPtrArray *sums, const struct binary *binary)
{
	g_autoptr(GPtrArray) unidentified = find_by_prefix(sums, STAND_IN_PREFIX);
	g_autoptr(GPtrArray) by_path = g_ptr_array_new();
	g_autoptr(GPtrArray) by_name = g_ptr_array_new();
	g_autofree char *real_path = realpath(binary->path, NULL);
	g_autofree char *real_name = g_path_get_basename(real_path ?: binary->path);
	g_autofree char *name = g_path_get_basename(binary_counted_path(binary));

	ptr_array_for_each(struct counts, counts, unidentified) {
		if (!build_id_is_stand_in(counts->build_id))
			continue;

		g_autofree char *recorded_name = g_path_get_basename(counts->path);

		if (!g_strcmp0(counts->path, real_path))
			g_ptr_array_add(by_path, counts);
		if (!strcmp(recorded_name, name) || !strcmp(recorded_name, real_name))
			g_ptr_array_add(by_name, counts);
	}
	return g_ptr_array_ref(by_path->len ? by_path : by_name);
}

static bool come_from_different_recordings(const GPtrArray *namesakes)
{
	g_autoptr(GHashTable) seen = string_set_create();

	ptr_array_for_each(const struct counts, counts, namesakes) {
		array_for_each(const struct part, part, counts->parts) {
			if (!g_hash_table_add(seen, g_base64_encode(part->run_id, RUN_ID_BYTES)))
				return false;
		}
	}
	return true;
}

/* Each recording gave the file a stand-in of its own for a build id. */
static bool sum_namesakes(const GPtrArray *namesakes, struct counts **result, GError **error)
{
	const struct counts *first = namesakes->pdata[0];
	auto_ptr(counts) sum = counts_create(first->build_id, "");

	sum->half_life_ns = first->half_life_ns;
	for (unsigned int i = 0; i < namesakes->len; i++) {
		struct counts renamed = *(const struct counts *)namesakes->pdata[i];

		renamed.build_id = sum->build_id;
		renamed.segments = sum->segments;
		sum->is_imported |= renamed.is_imported;
		if (!counts_add(sum, &renamed, error))
			return fail_about(error, renamed.path);
	}
	*result = g_steal_pointer(&sum);
	return true;
}

bool match_machine(const struct counts *counts, const struct binary *binary, GError **error)
{
	const struct arch *recorded = arch_find(counts->elf_machine);

	if (!recorded || !binary->arch || recorded == binary->arch)
		return true;
	return fail_with(
		error,
		"%s is a binary for %s, but the counts of %s were recorded on %s. Name the "
		"build for %s with --binary ELF, and give only its counts.",
		binary->path, binary->machine, counts->path, recorded->name, recorded->name);
}

static bool match_by_name(const struct input *input, GPtrArray *namesakes, struct build *build,
			  GError **error)
{
	const struct binary *binary = build->binary;

	if (!come_from_different_recordings(namesakes)) {
		fail_with(error,
			  "%s could be any of %u files that were recorded without a build id. "
			  "Merge the input, and give only the right counts/BUILD-ID directory:",
			  binary->path, namesakes->len);
		return list_binaries(namesakes, error);
	}
	ptr_array_for_each(const struct counts, namesake, namesakes) {
		if (!match_machine(namesake, binary, error))
			return false;

		const char *misfit = misfit_find_in_counts(
			binary, namesake,
			namesake->segments->len ? (void *)namesake->segments->data : NULL);

		if (misfit)
			return fail_with(error,
					 "%s is not the %s that was recorded: %s. Name the very "
					 "build that was recorded, or record this one.",
					 binary->path, namesake->path, misfit);
	}
	if (namesakes->len > 1 && !sum_namesakes(namesakes, &build->own_counts, error))
		return false;
	build->counts = build->own_counts ?: namesakes->pdata[0];
	g_ptr_array_extend(build->sums, namesakes, NULL, NULL);
	tell_info(input->listener,
		  "%s was recorded without a build id. It is matched to %s by its name, and by the "
		  "code at the counted addresses.",
		  build->counts->path, binary->path);
	return true;
}

bool match_counts(const struct input *input, struct build *build, GError **error)
{
	const struct binary *binary = build->binary;
	g_autoptr(GPtrArray) namesakes = find_namesakes(input->sums, binary);
	g_autofree char *stem = build_id_stem(binary->build_id);
	g_autoptr(GPtrArray) candidates = find_by_prefix(input->sums, stem);
	struct counts *found = NULL;

	ptr_array_for_each(struct counts, candidate, candidates) {
		if (!strcmp(candidate->build_id, binary->build_id) ||
		    (!found && build_id_matches(candidate->build_id, binary->build_id)))
			found = candidate;
	}
	if (!found)
		return namesakes->len ? match_by_name(input, namesakes, build, error)
				      : refuse_other_build(input->sums, binary, error);
	if (namesakes->len)
		tell_warning(input->listener,
			     "the counts that were recorded for %s without a build id are left "
			     "out. To use them, export them on their own.",
			     ((const struct counts *)namesakes->pdata[0])->path);
	build->counts = found;
	g_ptr_array_add(build->sums, found);
	return match_machine(found, binary, error);
}

bool match_only_program(const struct input *input, const struct counts **counts, GError **error)
{
	const GPtrArray *sums = input->sums;
	g_autoptr(GPtrArray) programs = g_ptr_array_new();

	ptr_array_for_each(struct counts, sum, sums) {
		if (sum->is_program)
			g_ptr_array_add(programs, sum);
	}

	const GPtrArray *candidates = programs->len ? programs : sums;

	if (candidates->len == 1) {
		*counts = candidates->pdata[0];
		return true;
	}
	fail_with(error,
		  "the input holds counts for %u %s. Choose one with --binary ELF, or give only "
		  "its counts/BUILD-ID directory; export --program NAME takes all builds of one:",
		  candidates->len, programs->len ? "programs" : "shared libraries");
	return list_binaries(candidates, error);
}
