#include "export/programs.h"

#include "binary/debug_info.h"
#include "binary/kernel.h"
#include "export/libraries.h"
#include "input/build.h"

static int compare_programs_then_samples(const void *left, const void *right)
{
	const struct counts *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(b->is_program, a->is_program)
		       ?: COMPARE(counts_samples(b), counts_samples(a));
}

static bool open_described(const struct input *input, const struct counts *counts,
			   struct build **result, GError **error)
{
	auto_ptr(build) build = NULL;
	auto_ptr(debug_info) debug_info = NULL;

	if (!build_from_counts(input, counts, &build, error) ||
	    !debug_info_open(build->binary, &debug_info, error))
		return false;
	*result = g_steal_pointer(&build);
	return true;
}

bool programs_of_package(const struct input *input, const struct listener *listener,
			 GPtrArray *paths, GError **error)
{
	g_autoptr(GPtrArray) ranked = g_ptr_array_new();
	g_autoptr(GError) first_cause = NULL;
	auto_ptr(build) first = NULL;

	g_ptr_array_extend(ranked, input->sums, NULL, NULL);
	g_ptr_array_sort(ranked, compare_programs_then_samples);
	ptr_array_for_each(const struct counts, counts, ranked) {
		auto_ptr(build) build = NULL;

		/* A program's libraries come with it. */
		if (first && first->counts->is_program && !counts->is_program)
			break;
		if (!counts_samples(counts) || library_is_runtime(counts->path) ||
		    kernel_owns_path(counts->path) ||
		    g_ptr_array_find_with_equal_func(paths, counts->path, g_str_equal, NULL) ||
		    !open_described(input, counts, &build, first_cause ? NULL : &first_cause))
			continue;
		if (first && !library_belongs(first->counts->path, first->binary, counts->path,
					      build->binary))
			continue;
		g_ptr_array_add(paths, g_strdup(counts->path));
		tell_info(listener, "using the counts of %s", counts->path);
		first = first ?: g_steal_pointer(&build);
	}
	if (!first && first_cause)
		return fail_from(error, &first_cause);
	return first ||
	       fail_with(error, "the input has samples of no program. Record one that is busy.");
}
