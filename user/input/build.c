#include "input/build.h"

#include "base/read.h"
#include "binary/build_id.h"
#include "binary/debuginfod.h"
#include "binary/kernel.h"
#include "binary/kernel_search.h"
#include "input/match.h"
#include "store/copies.h"

struct build *build_create(const struct counts *counts, struct binary *binary)
{
	struct build build = { counts, binary, g_ptr_array_new() };

	if (counts)
		g_ptr_array_add(build.sums, (void *)counts);
	return g_memdup2(&build, sizeof(build));
}

void build_destroy(struct build *build)
{
	if (!build)
		return;
	binary_destroy(build->binary);
	counts_destroy(build->own_counts);
	g_ptr_array_unref(build->sums);
	g_free(build);
}

void build_find_debug_files(const struct input *input, struct binary *binary)
{
	struct debug_search search = input->options->debug;

	search.copies = input->copies;
	debug_search_run(&search, binary, input->listener);
}

bool build_from_file(const struct input *input, const char *path, struct build **result,
		     GError **error)
{
	auto_ptr(build) build = build_create(NULL, NULL);

	if (!descriptors_check_spare(error) || !binary_open(path, &build->binary, error) ||
	    !binary_check_code(build->binary, error) || !match_counts(input, build, error))
		return false;
	build_find_debug_files(input, build->binary);
	*result = g_steal_pointer(&build);
	return true;
}

/* Of a --binary, which is opened once however many builds are looked for. Empty for no binary. */
static const char *named_build_id(const struct input *input, const char *path)
{
	char *id = g_hash_table_lookup(input->named_ids, path);

	if (!id) {
		auto_ptr(binary) binary = binary_open_quietly(path);

		id = g_strdup(binary ? binary->build_id : "");
		g_hash_table_insert(input->named_ids, g_strdup(path), id);
	}
	return id;
}

static struct binary *find_by_build_id(const struct input *input, const struct counts *counts)
{
	struct binary *best = NULL;

	ptr_array_for_each(const char, path, input->options->binaries) {
		if (build_id_matches(counts->build_id, named_build_id(input, path)))
			binary_consider(path, counts->build_id, &best);
	}
	if (best)
		return best;
	best = binary_copy_find(input->copies, counts);
	if (kernel_owns_path(counts->path))
		kernel_search_run(&input->options->debug, counts->path, counts->build_id, &best);
	return best;
}

struct binary *build_find_binary(const struct input *input, const struct counts *counts)
{
	auto_ptr(binary) binary = find_by_build_id(input, counts);

	return binary && match_machine(counts, binary, NULL) ? g_steal_pointer(&binary) : NULL;
}

static bool explain_absence(const struct counts *counts, GError **error)
{
	if (build_id_is_stand_in(counts->build_id))
		return fail_as(error, FAILURE_MISSING,
			       "%s was recorded without a build id, so its file is not known. "
			       "Name the recorded build with --binary ELF.",
			       counts->path);
	if (kernel_owns_path(counts->path))
		return kernel_search_explain(counts->path, counts->build_id, FAILURE_MISSING,
					     error);

	auto_ptr(binary) successor = binary_open_quietly(counts->path);

	if (successor)
		return fail_as(error, FAILURE_MISSING,
			       "%s now has build id %s, but the counts are for build id %s. Name "
			       "the recorded build with --binary ELF, or record again.",
			       counts->path, successor->build_id, counts->build_id);
	return fail_as(error, FAILURE_MISSING,
		       "cannot read %s (build id %s), and there is no copy beside the counts. "
		       "Name the recorded build with --binary ELF.",
		       counts->path, counts->build_id);
}

bool build_from_counts(const struct input *input, const struct counts *counts,
		       struct build **result, GError **error)
{
	if (!descriptors_check_spare(error))
		return false;

	auto_ptr(binary) binary = find_by_build_id(input, counts);
	g_autofree char *fetched =
		binary ? NULL
		       : debuginfod_fetch(DEBUGINFOD_EXECUTABLE, counts->build_id, input->listener);

	binary_consider(fetched, counts->build_id, &binary);
	if (!binary)
		return explain_absence(counts, error);
	if (!match_machine(counts, binary, error))
		return false;
	build_find_debug_files(input, binary);
	*result = build_create(counts, g_steal_pointer(&binary));
	return true;
}
