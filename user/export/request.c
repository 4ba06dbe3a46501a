#include "export/request.h"

#include "export/builds.h"
#include "export/destination.h"
#include "export/gcda.h"
#include "export/manifest.h"

void export_request_init(struct export_request *request)
{
	*request = (struct export_request){ 0 };
	request->options.new_binaries = owning_list_create();
	request->options.opened_binaries = g_ptr_array_new_with_free_func(binary_free);
	input_options_init(&request->input);
}

void export_request_deinit(struct export_request *request)
{
	input_options_deinit(&request->input);
	g_ptr_array_unref(request->options.new_binaries);
	g_ptr_array_unref(request->options.opened_binaries);
	g_free(request->manifest);
	g_free(request->options.graphs);
}

static bool copy_text(const char *option, const char *text, void *field, GError **error)
{
	g_free(*(char **)field);
	*(char **)field = g_strdup(text);
	return true;
}

static bool choose_manifest(const char *option, const char *path, void *field, GError **error)
{
	struct export_request *request = field;

	g_free(request->manifest);
	request->manifest = g_strdup(path);
	request->manifest_is_chosen = true;
	return true;
}

const struct option_row export_release_options[] = {
	{ "skip-missing", NULL, "leave out builds and .dwo files that are not found", set_flag,
	  offsetof(struct export_request, options.skip_missing) },
	{ "for", "ELF", "move the counts to the lines of this newer build; may be repeated",
	  append_text, offsetof(struct export_request, options.new_binaries) },
	{ 0 },
};

const struct option_row export_output_options[] = {
	{ "graphs", "DIR", "for gcda: the tree with GCC's dumps and .gcno files", copy_text,
	  offsetof(struct export_request, options.graphs) },
	{ "symbol-list", NULL, "name the functions that never ran, which clang takes for cold",
	  set_flag, offsetof(struct export_request, options.symbol_list) },
	{ "no-probes", NULL, "count lines even if the binary has pseudo-probes", set_flag,
	  offsetof(struct export_request, options.no_probes) },
	{ "manifest", "FILE", "where to describe the profile (beside it, as *" MANIFEST_SUFFIX ")",
	  choose_manifest },
	{ "no-manifest", NULL, "write none", choose_manifest },
	{ 0 },
};

struct export_options export_options_for(const struct input_options *input,
					 struct export_options options)
{
	options.threads = input->threads;
	options.keep_raw = input->keep_raw;
	options.has_weights = filter_has_weights(&input->filter);
	return options;
}

bool export_request_check(const struct export_request *request, GError **error)
{
	const struct format *format = request->options.format;

	if (!request->input.names->len)
		return fail_as(error, FAILURE_USAGE,
			       "export needs an INPUT: the directory that was recorded into, as in "
			       "spgo-bpf export spgo-out -o app.prof");
	if (!export_options_check(&request->options, error))
		return false;
	if (format && format->material != MATERIAL_LINES && request->options.new_binaries->len)
		return fail_as(error, FAILURE_USAGE,
			       "--for moves the counts of lines, which --format %s does not hold. "
			       "Leave out one of them.",
			       format->name);
	if (format == &format_gcda && request->manifest)
		return fail_as(error, FAILURE_USAGE, "--format gcda has no manifest. Drop one.");
	if (format_holds_addresses(format) && request->input.binaries->len > 1)
		return fail_as(
			error, FAILURE_USAGE,
			"--format %s holds the addresses of one binary. Give --binary only once.",
			format->name);

	return true;
}

bool export_request_run(const struct export_request *request, const char *output,
			const struct listener *listener, struct input **input, GError **error)
{
	struct export_options options = export_options_for(&request->input, request->options);
	g_autoptr(GPtrArray) builds = NULL;
	auto_ptr(export_result) result = NULL;

	options.wants_shapes = destination_has_manifest(request, output);
	if (!export_request_check(request, error) ||
	    !(options.graphs ? export_gcda_check(options.graphs, output, error)
			     : destination_check(request, output, error)) ||
	    (!*input &&
	     !input_open(&request->input, request->input.names, listener, input, error)) ||
	    !export_choose_builds(*input, &options, &builds, error))
		return false;
	if (options.graphs)
		return export_gcda_tree(builds, &request->input, &options, output, listener, error);
	return destination_check_clashes(request, builds, output, error) &&
	       export_builds(builds, &options, listener, &result, error) &&
	       destination_write(request, builds, result, output, listener, error);
}
