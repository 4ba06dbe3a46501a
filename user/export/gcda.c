#include "export/gcda.h"

#include "base/output_file.h"
#include "base/read.h"
#include "base/text.h"
#include "base/wording.h"
#include "binary/loan.h"
#include "export/overwrite.h"
#include "gimple/data.h"
#include "gimple/dump.h"

#define NOTES_SUFFIX ".gcno"

static bool add_build(struct gcda_source *source, const struct build *build,
		      const struct weighted_edges *edges, const struct export_options *options,
		      const struct listener *listener, GError **error)
{
	auto_ptr(loan) loan = NULL;
	auto_ptr(symbolizer) symbolizer = NULL;

	if (edges->addresses_only)
		return fail_with(error,
				 ".gcda files need branches, but %s has only ip samples. Record it "
				 "with a source of branches, or use the format gcc.",
				 build->counts->path);
	if (!binary_borrow_files(build->binary, &loan, error) ||
	    !symbolizer_create(build->binary, edges, options->threads, listener, &symbolizer,
			       error))
		return false;
	return gcda_source_add(source, build->binary, symbolizer) ||
	       fail_with(error,
			 "no sample of %s is in code that GCC compiled with debug info. For .gcda "
			 "files, build it with gcc -g, and record again.",
			 build->binary->path);
}

bool export_gcda_source(const GPtrArray *builds, const struct export_options *options,
			const struct listener *listener, struct gcda_source **result,
			GError **error)
{
	g_autoptr(GPtrArray) edges = g_ptr_array_new_with_free_func(weighted_edges_free);
	g_autoptr(GPtrArray) failures =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
	auto_ptr(gcda_source) source = gcda_source_create();
	bool has_any = false;
	PROGRESS_SCOPE(listener);

	if (!export_weigh(builds, options, listener, edges, error))
		return false;
	for (unsigned int i = 0; i < builds->len; i++) {
		GError *cause = NULL;

		if (!weighted_edges_total(edges->pdata[i]))
			continue;
		if (add_build(source, builds->pdata[i], edges->pdata[i], options, listener, &cause))
			has_any = true;
		else
			g_ptr_array_add(failures, cause);
	}
	if (!has_any)
		return fail_with(error, "%s",
				 failures->len ? ((GError *)failures->pdata[0])->message
					       : "there are no samples. Record for longer.");
	ptr_array_for_each(const GError, failure, failures)
		tell_warning(listener, "one binary is left out: %s", failure->message);
	*result = g_steal_pointer(&source);
	return true;
}

bool export_gcda_check(const char *graphs, const char *output, GError **error)
{
	if (!g_file_test(graphs, G_FILE_TEST_IS_DIR))
		return fail_as(error, FAILURE_USAGE,
			       "--graphs takes the directory of a build, and %s is none.", graphs);
	if (output &&
	    (!*output || output_is_stdout(output) ||
	     (g_file_test(output, G_FILE_TEST_EXISTS) && !g_file_test(output, G_FILE_TEST_IS_DIR))))
		return fail_as(error, FAILURE_USAGE,
			       "--format gcda writes a file for each object. Name a directory with "
			       "-o, or leave it out to put each beside its .gcno file.");
	return true;
}

struct tree {
	const struct gcda_source *source;
	const struct listener *listener;
	GPtrArray *paths; /* to write */
	GPtrArray *contents;
	struct gcda_file sum;
};

/* GCC adds the source's extension and the number of its pass, as in app.c.069i.profile. */
static GHashTable *list_dumps(const GPtrArray *names)
{
	g_autoptr(GRegex) pattern =
		g_regex_new("^(.*)\\.[^.]+\\.\\d+i\\.profile$", G_REGEX_RAW, 0, NULL);
	GHashTable *dumps = string_map_create(NULL);

	ptr_array_for_each(char, name, names) {
		g_autoptr(GMatchInfo) match = NULL;

		if (g_regex_match(pattern, name, 0, &match))
			g_hash_table_insert(dumps, g_match_info_fetch(match, 1), name);
	}
	return dumps;
}

static bool add_unit(struct tree *tree, const char *notes, const char *dump, const char *output,
		     GError **error)
{
	g_autoptr(GError) refusal = NULL;
	struct gcda_file file;

	tell_progress(tree->listener, "aligning counts: %s", notes);
	if (!gcda_synthesize(tree->source, dump, notes, &file, error))
		return false;
	if (!gcda_check_share(&file, &refusal))
		tell_warning(tree->listener, "the source of %s %s", notes, refusal->message);
	g_ptr_array_add(tree->paths, g_strconcat(output, ".gcda", NULL));
	g_ptr_array_add(tree->contents, file.contents);
	tree->sum.functions += file.functions;
	tree->sum.counts += file.counts;
	tree->sum.aligned += file.aligned;
	return true;
}

static bool add_directory(struct tree *tree, const char *graphs, const char *output, GError **error)
{
	g_autoptr(GPtrArray) names = NULL;

	if (!read_directory(graphs, &names, error))
		return fail_about(error, graphs);

	g_autoptr(GHashTable) dumps = list_dumps(names);

	ptr_array_for_each(const char, name, names) {
		bool is_notes = g_str_has_suffix(name, NOTES_SUFFIX);
		g_autofree char *stem =
			g_strndup(name, strlen(name) - (is_notes ? strlen(NOTES_SUFFIX) : 0));
		g_autofree char *path = g_build_filename(graphs, name, NULL);
		g_autofree char *target = g_build_filename(output, stem, NULL);
		g_autofree char *pattern = g_strconcat(stem, ".*.profile", NULL);
		g_autofree char *dump =
			g_build_filename(graphs, g_hash_table_lookup(dumps, stem) ?: pattern, NULL);

		if (is_notes ? !add_unit(tree, path, dump, target, error)
			     : g_file_test(path, G_FILE_TEST_IS_DIR) &&
				       !g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
				       !add_directory(tree, path, target, error))
			return false;
	}
	return true;
}

static bool write_files(const struct tree *tree, const struct input_options *input, GError **error)
{
	const struct output_kind kind = { "a .gcda file", "Name another directory with -o",
					  format_gcda.starts_like };

	ptr_array_for_each(const char, path, tree->paths) {
		if (!overwrite_check(&kind, input, path, error))
			return false;
	}
	for (unsigned int i = 0; i < tree->paths->len; i++) {
		g_autofree char *directory = g_path_get_dirname(tree->paths->pdata[i]);

		/* If this fails, writing says why. */
		g_mkdir_with_parents(directory, 0777);
		if (!output_write(tree->paths->pdata[i], tree->contents->pdata[i], error))
			return false;
	}
	return true;
}

static void string_free(void *string)
{
	g_string_free(string, true);
}

bool export_gcda_tree(const GPtrArray *builds, const struct input_options *input,
		      const struct export_options *options, const char *output,
		      const struct listener *listener, GError **error)
{
	auto_ptr(gcda_source) source = NULL;

	if (!export_gcda_source(builds, options, listener, &source, error))
		return false;

	g_autoptr(GPtrArray) paths = owning_list_create();
	g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func(string_free);
	struct tree tree = { source, listener, paths, contents };
	PROGRESS_SCOPE(listener);

	if (!add_directory(&tree, options->graphs, output ?: options->graphs, error))
		return false;
	if (!paths->len)
		return fail_with(
			error,
			"there is no .gcno file below %s. Build there with -g " DUMP_COUNTER_FLAGS
			" " DUMP_FLAG ".",
			options->graphs);
	if (!tree.sum.functions)
		return fail_with(
			error,
			"no function below %s fits the code that ran. Name the build of the "
			"recorded program, and give it -g.",
			options->graphs);
	if (!write_files(&tree, input, error))
		return false;
	tell_info(
		listener,
		"wrote %zu function%s, with %s of their sources' counts, to %u .gcda file%s below "
		"%s. Build with: gcc -fprofile-use " DATA_USE_FLAGS,
		tree.sum.functions, plural(tree.sum.functions),
		words_for_share(tree.sum.aligned / tree.sum.counts).text, paths->len,
		plural(paths->len), output ?: options->graphs);
	return true;
}
