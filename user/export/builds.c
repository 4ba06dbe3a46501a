#include "export/builds.h"

#include <string.h>

#include "base/log.h"
#include "base/output_file.h"
#include "input/build.h"

static void source_deinit(void *source)
{
	binary_destroy((struct binary *)((struct export_source *)source)->binary);
}

static bool has_source(const GArray *sources, const struct counts *counts)
{
	array_for_each(const struct export_source, source, sources) {
		if (source->counts == counts)
			return true;
	}
	return false;
}

/* Takes `binary`. One that is named twice counts once. */
static void add_source(const struct export_request *request, GArray *sources,
		       const struct counts *counts, struct binary *binary)
{
	struct export_source added = { counts, binary };

	if (has_source(sources, counts)) {
		binary_destroy(binary);
		return;
	}
	if (binary)
		select_debug_files(&request->reading.debug,
				   (const char *const *)request->reading.inputs, binary);
	g_array_append_val(sources, added);
}

static int add_named_binaries(const struct export_request *request, const GPtrArray *sums,
			      GArray *sources)
{
	for (char **path = request->reading.binaries; path && *path; path++) {
		const struct counts *counts;
		struct binary *binary;
		int error = select_by_binary(sums, *path, &counts, &binary);

		if (error)
			return error;
		add_source(request, sources, counts, binary);
	}
	return 0;
}

static int add_only_program(const struct export_request *request, const GPtrArray *sums,
			    GArray *sources)
{
	const struct counts *counts;
	struct binary *binary;
	int error = select_only_program(sums, &counts);

	if (!error)
		error = select_recorded_file(counts, (const char *const *)request->reading.inputs,
					     request->options.format != FORMAT_COUNTS, &binary);
	if (error)
		return error;
	if (!binary)
		log_warning(
			"the recorded build of %s was not found, so addresses are file offsets. "
			"For virtual addresses, name it with --binary ELF.",
			counts->path);
	add_source(request, sources, counts, binary);
	return 0;
}

static bool add_build(const struct export_request *request, const struct counts *counts,
		      GArray *sources)
{
	struct binary *binary = NULL;

	select_recorded_file(counts, (const char *const *)request->reading.inputs, false, &binary);
	if (binary)
		add_source(request, sources, counts, binary);
	return binary;
}

static int compare_newest_first(const void *left, const void *right)
{
	const struct counts *a = ((const struct export_source *)left)->counts;
	const struct counts *b = ((const struct export_source *)right)->counts;

	return COMPARE(b->end_unix_ns, a->end_unix_ns) ?: strcmp(a->build_id, b->build_id);
}

/* The newest build comes first, so that the format follows today's compiler. */
static int add_all_builds(const struct export_request *request, const GPtrArray *sums,
			  GArray *sources)
{
	for (unsigned int i = 0; i < sums->len; i++) {
		const struct counts *counts = sums->pdata[i];

		if (counts->is_absorbed || has_source(sources, counts) ||
		    add_build(request, counts, sources))
			continue;
		if (!request->options.skip_missing)
			return log_error(
				-ENOENT,
				"cannot find build %s of %s at that path, beside the counts "
				"or through DEBUGINFOD_URLS. Name it with --binary ELF, or "
				"add --skip-missing.",
				counts->build_id, counts->path);
		log_warning("build %s of %s is left out: its file was not found", counts->build_id,
			    counts->path);
	}
	if (!sources->len)
		return log_error(-ENOENT, "no build is left. Name one with --binary ELF, or set "
					  "DEBUGINFOD_URLS to a server that has them.");
	g_array_sort(sources, compare_newest_first);
	return 0;
}

bool export_source_has_debug_file(const struct export_source *source, const char *path)
{
	const struct binary *binary = source->binary;

	return binary &&
	       ((binary->debug.path && output_is_same_file(path, binary->debug.path)) ||
		(binary->supplement.path && output_is_same_file(path, binary->supplement.path)));
}

static void warn_of_unused_debug_files(const struct export_request *request, const GArray *sources)
{
	const GPtrArray *named = request->reading.debug.files;

	for (unsigned int i = 0; i < named->len; i++) {
		bool is_used = false;

		array_for_each(const struct export_source, source, sources)
			is_used |= export_source_has_debug_file(source, named->pdata[i]);
		if (!is_used)
			log_warning("%s is not used: by build id or CRC, it is not debug info of "
				    "what is being exported. Name the recorded build's.",
				    (const char *)named->pdata[i]);
	}
}

int export_sources_find(const struct export_request *request, const GPtrArray *sums,
			GArray **result)
{
	g_autoptr(GArray) sources = g_array_new(false, false, sizeof(struct export_source));
	bool by_name = request->reading.filter.programs->len;

	g_array_set_clear_func(sources, source_deinit);
	if (by_name && sums->len > 1 && format_holds_addresses(request->options.format))
		return log_error(
			-EINVAL,
			"--format %s holds the addresses of one build, and --program finds "
			"%u. Choose one with --binary ELF instead.",
			format_name(request->options.format), sums->len);

	int error = add_named_binaries(request, sums, sources);

	if (!error && by_name && !format_holds_addresses(request->options.format))
		error = add_all_builds(request, sums, sources);
	else if (!error && !sources->len)
		error = add_only_program(request, sums, sources);
	if (error)
		return error;
	warn_of_unused_debug_files(request, sources);
	*result = g_steal_pointer(&sources);
	return 0;
}
