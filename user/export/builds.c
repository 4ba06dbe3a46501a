#include "export/builds.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/output_file.h"
#include "binary/build_id.h"
#include "binary/kernel.h"
#include "binary/kernel_search.h"
#include "binary/loan.h"
#include "export/kinship.h"
#include "export/libraries.h"
#include "input/match.h"

/* A build still runs if it was last seen this little before another, also for its lifetime. */
#define STILL_RUNNING_NS (3600 * (int64_t)NS_PER_SECOND)
#define STILL_RUNNING_ONE_IN 10

/* Of the program's samples. A library with less is not missed. */
#define NOTABLE_LIBRARY_ONE_IN 100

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
	binary_release_files(build->binary);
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
		if (!format || !format->binary_is_optional || !error_is(cause, FAILURE_MISSING))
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

/* By when they were last seen. */
static int compare_newest_first(const void *left, const void *right)
{
	const struct counts *a = (*(const struct build *const *)left)->counts;
	const struct counts *b = (*(const struct build *const *)right)->counts;

	return COMPARE(b->end_unix_ns, a->end_unix_ns) ?: strcmp(a->build_id, b->build_id);
}

static bool ran_until(const struct counts *counts, int64_t unix_ns)
{
	double lifetime_ns = (double)counts->end_unix_ns - (double)counts->start_unix_ns;

	return (double)unix_ns - (double)counts->end_unix_ns <=
	       MIN(lifetime_ns / STILL_RUNNING_ONE_IN, (double)STILL_RUNNING_NS);
}

/* The place of the first build of one name, and when any of them was last seen. */
struct leader {
	unsigned int index;
	int64_t end_unix_ns;
};

void builds_sort_from(GPtrArray *builds, unsigned int first)
{
	g_autoptr(GHashTable) leaders = string_map_create(g_free);
	struct build **all = (struct build **)builds->pdata;

	if (first < builds->len)
		qsort(&all[first], builds->len - first, sizeof(void *), compare_newest_first);
	/* Of releases that ran side by side until the end, the newer one started later. */
	for (unsigned int i = first; i < builds->len; i++) {
		struct build *build = all[i];
		g_autofree char *name = library_lasting_name(build->counts->path);
		const struct leader *leader = g_hash_table_lookup(leaders, name);

		if (!leader) {
			g_hash_table_insert(
				leaders, g_steal_pointer(&name),
				g_memdup2(&(struct leader){ i, build->counts->end_unix_ns },
					  sizeof(*leader)));
		} else if (ran_until(build->counts, leader->end_unix_ns) &&
			   build->counts->start_unix_ns >
				   all[leader->index]->counts->start_unix_ns) {
			all[i] = all[leader->index];
			all[leader->index] = build;
		}
	}
}

static bool refuse_namesakes(const struct counts *a, const struct counts *b, GError **error)
{
	fail_with(error, "--program finds different programs of one name. Choose one with --binary "
			 "ELF, or with --label:");
	error_add_line(error, "  %s (build id %s)", a->path, a->build_id);
	error_add_line(error, "  %s (build id %s)", b->path, b->build_id);
	return false;
}

/* The first build of each name says which program is meant. The first `named` are from --binary. */
static bool drop_namesakes(struct choice *choice, unsigned int named, GError **error)
{
	g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) makeups = g_hash_table_new_full(NULL, NULL, NULL, makeup_free);
	GPtrArray *builds = choice->builds;

	for (unsigned int i = 0; i < builds->len; i++) {
		struct build *build = builds->pdata[i];
		char *name = basename(build->counts->path);
		struct build *first = g_hash_table_lookup(firsts, name);

		if (!first)
			g_hash_table_insert(firsts, name, build);
		if (!first || i < named)
			continue;

		auto_ptr(loan) first_loan = NULL;
		auto_ptr(loan) loan = NULL;

		if (!binary_borrow_files(first->binary, &first_loan, error) ||
		    !binary_borrow_files(build->binary, &loan, error))
			return false;
		if (!g_hash_table_contains(makeups, first))
			g_hash_table_insert(makeups, first, makeup_create(first));

		auto_ptr(makeup) makeup = makeup_create(build);

		if (makeups_are_akin(g_hash_table_lookup(makeups, first), makeup))
			continue;
		if (!named && counts_overlap_in_time(first->counts, build->counts))
			return refuse_namesakes(first->counts, build->counts, error);
		tell_warning(choice->input->listener,
			     "build %s of %s is left out: by its functions, it is another program "
			     "than build %s",
			     build->counts->build_id, build->counts->path, first->counts->build_id);
		g_clear_pointer(&loan, loan_destroy);
		g_ptr_array_remove_index(builds, i--);
	}
	return true;
}

/* The newest build comes first, so that the format follows today's compiler. */
static bool add_all_builds(struct choice *choice, GError **error)
{
	const struct input *input = choice->input;
	unsigned int named = choice->builds->len;

	ptr_array_for_each(const struct counts, counts, input->sums) {
		g_autoptr(GError) cause = NULL;
		struct build *build;

		if (g_hash_table_contains(choice->taken, counts))
			continue;
		if (build_from_counts(input, counts, &build, &cause))
			add_build(choice, build);
		else if (!error_is(cause, FAILURE_MISSING))
			return fail_from(error, &cause);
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
	builds_sort_from(choice->builds, named);
	if (!drop_namesakes(choice, named, error))
		return false;
	builds_sort_from(choice->builds, 0);
	return choice->builds->len ||
	       fail_with(error, "no build is left. Name one with --binary ELF, or set "
				"DEBUGINFOD_URLS to a server that has them.");
}

static void warn_of_missing_library(const struct counts *counts, const struct listener *listener)
{
	g_autoptr(GError) cause = NULL;

	if (kernel_owns_path(counts->path) && build_id_is_stand_in(counts->build_id)) {
		tell_warning(listener,
			     "the profile lacks %s, which was recorded without a build id. Name it "
			     "and vmlinux with --binary.",
			     counts->path);
		return;
	}
	if (kernel_owns_path(counts->path)) {
		kernel_search_explain(counts->path, counts->build_id, FAILURE_MISSING, &cause);
		tell_warning(listener, "the profile lacks a module: %s", cause->message);
		return;
	}
	tell_warning(listener,
		     "the profile lacks %s, since its build %s is neither at that path nor beside "
		     "the counts. If it is the program's own, name both with --binary.",
		     counts->path, counts->build_id);
}

static void warn_of_useless_module(const struct binary *module, const struct listener *listener)
{
	tell_warning(listener,
		     "the profile lacks the module %s, which has no debug info, or is from another "
		     "compiler than the kernel. Install the kernel's debug package, or name its "
		     "build tree with --debug-dir.",
		     module->path);
}

/* Those among `sums` that were built with the program. */
static bool add_libraries(struct choice *choice, const GPtrArray *sums, GError **error)
{
	const struct build *program = choice->builds->pdata[0];
	unsigned int first = choice->builds->len;
	auto_ptr(loan) loan = NULL;

	if (!program->counts->is_program)
		return true;
	if (!binary_borrow_files(program->binary, &loan, error))
		return false;
	ptr_array_for_each(const struct counts, counts, sums) {
		if (counts->is_program || !counts_samples(counts) ||
		    library_is_runtime(counts->path))
			continue;

		auto_ptr(binary) library = build_find_binary(choice->input, counts);
		bool is_notable = counts_samples(counts) > counts_samples(program->counts) /
								   NOTABLE_LIBRARY_ONE_IN &&
				  !choice->options->skip_missing;

		if (!library && is_notable &&
		    library_may_belong(program->counts->path, counts->path, NULL))
			warn_of_missing_library(counts, choice->input->listener);
		if (!library || !library_may_belong(program->counts->path, counts->path, library))
			continue;
		build_find_debug_files(choice->input, library);
		if (library_belongs(program->counts->path, program->binary, counts->path, library))
			add_build(choice, build_create(counts, g_steal_pointer(&library)));
		else if (is_notable && library->kernel_path)
			warn_of_useless_module(library, choice->input->listener);
	}
	builds_sort_from(choice->builds, first);
	return true;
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

	unsigned int named = builds->len;

	if (by_name && !takes_one ? !add_all_builds(&choice, error)
				  : !builds->len && !add_only_program(&choice, error))
		return false;
	if (!takes_one && (by_name || !named) &&
	    !add_libraries(&choice, by_name ? input->libraries : input->sums, error))
		return false;
	if (!options->shares_files)
		warn_of_unused_debug_files(&choice);
	*result = g_steal_pointer(&builds);
	return true;
}
