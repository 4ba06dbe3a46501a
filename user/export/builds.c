#include "export/builds.h"

#include <string.h>

#include "base/output_file.h"
#include "input/match.h"

struct choice {
	const struct input *input;
	const struct export_options *options;
	GPtrArray *builds;
	GHashTable *taken; /* the input's sums that they stand for */
};

/* Takes `build`. A binary that is named twice counts once. */
static void add_build(struct choice *choice, struct build *build)
{
	bool is_new = true;

	for (unsigned int i = 0; i < build->sums->len; i++)
		is_new &= g_hash_table_add(choice->taken, build->sums->pdata[i]);
	if (is_new)
		g_ptr_array_add(choice->builds, build);
	else
		build_destroy(build);
}

static bool add_named_binaries(struct choice *choice, GError **error)
{
	ptr_array_for_each(const char, path, choice->input->options->binaries) {
		g_autoptr(GError) cause = NULL;
		struct build *build;

		if (build_from_file(choice->input, path, &build, &cause))
			add_build(choice, build);
		else if (!choice->options->shares_files || !error_is(cause, FAILURE_MISSING))
			return fail_from(error, &cause);
	}
	return true;
}

static bool add_only_program(struct choice *choice, GError **error)
{
	const struct format *format = choice->options->format;
	g_autoptr(GError) cause = NULL;
	const struct counts *counts;
	struct build *build;

	if (!match_only_program(choice->input, &counts, error))
		return false;
	if (!build_from_counts(choice->input, counts, &build, &cause)) {
		if (!format || !format->binary_is_optional)
			return fail_from(error, &cause);
		tell_warning(choice->input->listener,
			     "the recorded build of %s was not found, so addresses are file "
			     "offsets. For virtual addresses, name it with --binary ELF.",
			     counts->path);
		build = build_create(counts, NULL);
	}
	add_build(choice, build);
	return true;
}

static int compare_newest_first(const void *left, const void *right)
{
	const struct counts *a = (*(const struct build *const *)left)->counts;
	const struct counts *b = (*(const struct build *const *)right)->counts;

	return COMPARE(b->end_unix_ns, a->end_unix_ns) ?: strcmp(a->build_id, b->build_id);
}

/* The newest build comes first, so that the format follows today's compiler. */
static bool add_all_builds(struct choice *choice, GError **error)
{
	const struct input *input = choice->input;

	ptr_array_for_each(const struct counts, counts, input->sums) {
		struct build *build;

		if (g_hash_table_contains(choice->taken, counts))
			continue;
		if (build_from_counts(input, counts, &build, NULL))
			add_build(choice, build);
		else if (choice->options->skip_missing)
			tell_warning(input->listener,
				     "build %s of %s is left out: its file was not found",
				     counts->build_id, counts->path);
		else
			return fail_with(error,
					 "cannot find build %s of %s at that path, beside the "
					 "counts or through DEBUGINFOD_URLS. Name it with --binary "
					 "ELF, or add --skip-missing.",
					 counts->build_id, counts->path);
	}
	g_ptr_array_sort(choice->builds, compare_newest_first);
	return choice->builds->len ||
	       fail_with(error, "no build is left. Name one with --binary ELF, or set "
				"DEBUGINFOD_URLS to a server that has them.");
}

static bool is_debug_file(const struct binary *binary, const char *path)
{
	return (binary->debug.path && output_is_same_file(path, binary->debug.path)) ||
	       (binary->supplement.path && output_is_same_file(path, binary->supplement.path));
}

static bool find_file(const GPtrArray *builds, const char *path, bool only_debug_files)
{
	ptr_array_for_each(const struct build, build, builds) {
		const struct binary *binary = build->binary;

		if (binary && (is_debug_file(binary, path) ||
			       (!only_debug_files && output_is_same_file(path, binary->path))))
			return true;
	}
	return false;
}

bool builds_use_file(const GPtrArray *builds, const char *path)
{
	return find_file(builds, path, false);
}

static void warn_of_unused_debug_files(const struct choice *choice)
{
	ptr_array_for_each(const char, path, choice->input->options->debug.files) {
		if (!find_file(choice->builds, path, true))
			tell_warning(choice->input->listener,
				     "%s is not used: by build id or CRC, it is not debug info of "
				     "what is being exported. Name the recorded build's.",
				     path);
	}
}

bool export_choose_builds(const struct input *input, const struct export_options *options,
			  GPtrArray **result, GError **error)
{
	g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func(build_free);
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	struct choice choice = { input, options, builds, taken };
	bool by_name = input->options->filter.programs->len;
	bool takes_one = format_holds_addresses(options->format);

	if (by_name && takes_one && input->sums->len > 1)
		return fail_with(error,
				 "--format %s holds the addresses of one build, and --program "
				 "finds %u. Choose one with --binary ELF instead.",
				 options->format->name, input->sums->len);
	if (!add_named_binaries(&choice, error))
		return false;
	if (by_name && !takes_one ? !add_all_builds(&choice, error)
				  : !builds->len && !add_only_program(&choice, error))
		return false;
	if (!options->shares_files)
		warn_of_unused_debug_files(&choice);
	*result = g_steal_pointer(&builds);
	return true;
}
