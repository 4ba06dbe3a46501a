#include "export/export.h"

#include "binary/loan.h"
#include "correction/correction.h"
#include "counts/balance.h"
#include "export/collection.h"
#include "export/recipe.h"
#include "format/gcc_releases.h"
#include "profile/symbolize.h"

/* One binary with less than this share of the counts cannot make the whole profile fail. */
#define NEGLIGIBLE_ONE_IN 1000

struct job {
	const struct export_options *options;
	struct draft draft;
	struct export_result *result;
	struct collection *collection;
};

void export_result_destroy(struct export_result *result)
{
	if (!result)
		return;
	json_decref(result->shapes);
	g_free(result->caveat);
	g_ptr_array_unref(result->files);
	g_ptr_array_unref(result->used);
	g_free(result);
}

static struct weighted_edges *weigh(const struct build *build, const struct export_options *options,
				    const struct listener *listener)
{
	struct correction correction;
	struct weighted_edges *edges = correction_weigh(build->counts, build->binary,
							options->keep_raw, listener, &correction);

	if (correction.state == CORRECTION_FAILED)
		tell_warning(
			listener,
			"the counts of %s are biased, and no flow through its code fits them, so "
			"they are used as they are. Record for longer, or with another --source.",
			build->counts->path);
	else if (correction.state == CORRECTION_UNCHECKED && build->binary && build->binary->arch)
		tell_warning(
			listener,
			"%s does not hold the code that ran, so its counts are not corrected for "
			"bias. If it was changed afterwards, name the original with --binary.",
			build->binary->path);
	return edges;
}

bool export_weigh(const GPtrArray *builds, const struct export_options *options,
		  const struct listener *listener, GPtrArray *edges, GError **error)
{
	g_autoptr(GPtrArray) counts = g_ptr_array_new();

	ptr_array_for_each(const struct build, build, builds) {
		auto_ptr(loan) loan = NULL;

		if (!binary_borrow_files(build->binary, &loan, error))
			return false;
		g_ptr_array_add(counts, (void *)build->counts);
		tell_progress(listener, "weighing counts: binary %u of %u, %s", counts->len,
			      builds->len, basename(build->counts->path));
		g_ptr_array_add(edges, weigh(build, options, listener));
	}
	counts_balance(counts, edges, options->has_weights, listener);
	return true;
}

static unsigned int choose_gcc(const struct job *job, struct compiler built_with)
{
	unsigned int version = job->options->gcc_version ?: compiler_gcc_version(built_with);
	unsigned int file_version = job->options->gcc_file_version;

	if (!file_version)
		return version;
	if (version && gcc_file_version(version) != file_version)
		tell_warning(job->draft.listener,
			     "GCC %u built the program, and reads only version %u of this format, "
			     "not %u. Leave out --gcov_version, unless another GCC is to read it.",
			     version, gcc_file_version(version), file_version);
	return gcc_nearest_reader(file_version, version);
}

static const struct format *default_format(const struct export_options *options,
					   const struct binary *binary, struct compiler built_with)
{
	/* Kbuild has no way to give GCC a profile. */
	if (options->symbol_list || (binary->kernel_path && !options->gcc_version))
		return &format_llvm;
	if (options->gcc_version || built_with.kind == COMPILER_GCC)
		return &format_gcc;
	return built_with.kind == COMPILER_GO ? &format_pprof : &format_llvm;
}

static void choose_reader(struct job *job, const struct binary *binary, struct compiler built_with)
{
	const struct format *format =
		job->options->format ?: default_format(job->options, binary, built_with);

	job->result->format = format;
	job->result->is_for_kbuild = binary->kernel_path && format->reader == COMPILER_CLANG;
	job->draft.reader = (struct compiler){ format->reader };
	if (format->reader == COMPILER_GCC)
		job->draft.reader.major = choose_gcc(job, built_with);
	else if (format->reader == COMPILER_CLANG && compiler_is_llvm(built_with))
		job->draft.reader = built_with;
}

static bool check_split_units(const struct job *job, const struct symbolizer *symbolizer,
			      const struct binary *binary, GError **error)
{
	double share = symbolizer_share_without_split_units(symbolizer);

	/* If nothing is left, the symbolizer says so. */
	if (share <= MAX_SHARE_WITHOUT_SPLIT_UNITS || share >= 1 || job->options->skip_missing)
		return true;

	g_autofree char *remedy = debug_info_split_remedy(binary);

	return fail_with(error,
			 "the profile would lack %.0f%% of the counts of %s, because some of its "
			 ".dwo files are missing. %s `export --skip-missing` does without them.",
			 100 * share, binary->path, remedy);
}

static bool symbolize(struct job *job, const struct build *build,
		      const struct weighted_edges *edges, GError **error)
{
	auto_ptr(symbolizer) symbolizer = NULL;
	struct stacks *stacks;

	if (!symbolizer_create(build->binary, edges, job->options->threads, job->draft.listener,
			       &symbolizer, error) ||
	    !check_split_units(job, symbolizer, build->binary, error))
		return false;
	if (!job->result->used->len)
		choose_reader(job, build->binary, symbolizer_compiler(symbolizer));
	if (job->result->format->material == MATERIAL_LINES)
		return collection_add(job->collection, build, symbolizer, job->draft.reader, error);
	if (!symbolizer_stacks(symbolizer, &stacks, error))
		return false;
	g_ptr_array_add(job->draft.stacks, stacks);
	return true;
}

/* `all` has the weighted edges of each build. */
static bool symbolize_all(struct job *job, const GPtrArray *builds, const GPtrArray *all,
			  GError **error)
{
	uint64_t total = 0;

	for (unsigned int i = 0; i < all->len; i++)
		add_count(&total, weighted_edges_total(all->pdata[i]));
	for (unsigned int i = 0; i < all->len; i++) {
		const struct build *build = builds->pdata[i];
		const struct weighted_edges *edges = all->pdata[i];
		bool is_optional =
			all->len > 1 && (job->options->skip_missing ||
					 weighted_edges_total(edges) < total / NEGLIGIBLE_ONE_IN);
		g_autoptr(GError) cause = NULL;
		auto_ptr(loan) loan = NULL;

		if (total && !edges->edges->len)
			continue;
		if (!binary_borrow_files(build->binary, &loan, error))
			return false;
		tell_progress(job->draft.listener, "reading debug info: binary %u of %u, %s", i + 1,
			      all->len, basename(build->binary->path));
		if (symbolize(job, build, edges, &cause)) {
			g_ptr_array_add(job->result->used, (void *)build->counts);
			continue;
		}
		if (!is_optional && !error_is(cause, FAILURE_NO_PROBES))
			return fail_from(error, &cause);
		tell_warning(job->draft.listener, "%s", cause->message);
		tell_warning(job->draft.listener, "build %s of %s is left out",
			     build->binary->build_id, build->binary->path);
	}
	if (!collection_follow(job->collection, job->draft.reader, error))
		return false;
	job->draft.profile = collection_sum(job->collection, job->result->shapes);
	if (job->draft.profile && !profile_has_counts(job->draft.profile))
		return fail_with(error, "no function is left. Export each binary on its own.");
	return job->result->used->len ||
	       fail_with(error, "no build is left. Mend one of those above.");
}

static bool take_addresses(struct job *job, const struct build *build,
			   const struct weighted_edges *edges, GError **error)
{
	const struct format *format = job->result->format;

	if (format->needs_branches && edges->addresses_only)
		return fail_with(error,
				 "--format %s needs branches, but %s has only ip samples. Record "
				 "it with a source of branches, or export for its compiler.",
				 format->name, job->draft.path);
	job->draft.edges = edges;
	job->draft.binary = build->binary;
	g_ptr_array_add(job->result->used, (void *)build->counts);
	return true;
}

static void describe_kbuild_use(struct export_result *result, const struct draft *draft)
{
	result->compiler = KBUILD_COMMAND;
	result->use_flag = KBUILD_USE;
	if (!profile_kind_of(draft->profile).is_flow_sensitive)
		result->caveat = g_strdup("This kernel was built without " KBUILD_OPTION
					  ", so its profile fits a rebuild only roughly. "
					  "For the full gain, record a kernel that has it");
}

static void describe_use(struct export_result *result, const struct draft *draft)
{
	const struct format *format = result->format;

	result->functions = draft->profile ? (size_t)g_tree_nnodes(draft->profile->functions)
					   : draft->functions;
	result->has_probes = draft->profile && draft->profile->has_probes;
	result->extension = format->extensions[0];
	result->compiler = format->tool;
	result->use_flag = format->tool_flags;
	if (result->is_for_kbuild)
		describe_kbuild_use(result, draft);
	if (!draft->reader.kind || format->tool || result->is_for_kbuild)
		return;

	const struct recipe *recipe = recipe_for(draft->reader);
	struct profile_kind kind = profile_kind_of(draft->profile);

	if (g_strv_contains(format->extensions, recipe->extension))
		result->extension = recipe->extension;
	result->gcc_version = compiler_gcc_version(draft->reader);
	result->compiler = recipe->driver;
	/* Text cannot say that it is flow-sensitive. */
	kind.is_flow_sensitive &= format == &format_llvm;
	result->use_flag = recipe_use_flags(recipe, kind);
	result->caveat = recipe->caveat && draft->caveat
				 ? g_strjoin(". ", recipe->caveat, draft->caveat, NULL)
				 : g_strdup(recipe->caveat ?: draft->caveat);
}

bool export_builds(const GPtrArray *builds, const struct export_options *options,
		   const struct listener *listener, struct export_result **result, GError **error)
{
	const struct build *first = builds->pdata[0];
	auto_ptr(export_result) made = g_new(struct export_result, 1);
	auto_ptr(collection) collection = collection_create(builds, options, listener);
	g_autoptr(GPtrArray) edges = g_ptr_array_new_with_free_func(weighted_edges_free);
	g_autoptr(GPtrArray) stacks = g_ptr_array_new_with_free_func(stacks_free);
	PROGRESS_SCOPE(listener);

	*made = (struct export_result){ options->format, .files = format_files_create(),
					.used = g_ptr_array_new(), .shapes = json_array() };

	struct job job = { options,
			   { first->binary ? first->binary->path : first->counts->path, listener,
			     .stacks = stacks, .files = made->files },
			   made,
			   collection };

	if (options->format == &format_gcda)
		return fail_as(error, FAILURE_USAGE,
			       "the format gcda has a file for each object. Write them to disk.");
	if (!export_weigh(builds, options, listener, edges, error))
		return false;

	/* A writer of addresses reads the code itself. */
	auto_ptr(loan) loan = NULL;
	bool ok = (format_holds_addresses(options->format)
			   ? binary_borrow_files(first->binary, &loan, error) &&
				     take_addresses(&job, first, edges->pdata[0], error)
			   : symbolize_all(&job, builds, edges, error)) &&
		  made->format->write(&job.draft, error);

	if (ok) {
		describe_use(made, &job.draft);
		*result = g_steal_pointer(&made);
	}
	profile_destroy(job.draft.profile);
	g_free(job.draft.caveat);
	return ok;
}

bool export_and_parse(const GPtrArray *builds, const struct export_options *options,
		      const struct listener *listener, struct profile_file **file, json_t **shapes,
		      GError **error)
{
	auto_ptr(export_result) result = NULL;

	if (!export_builds(builds, options, listener, &result, error))
		return false;

	const GString *profile = export_result_profile(result);
	g_autoptr(GBytes) bytes = g_bytes_new_static(profile->str, profile->len);

	if (shapes)
		*shapes = json_incref(result->shapes);
	return profile_file_parse(bytes, file, error) || fail_about(error, "the profile");
}
