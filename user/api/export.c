/* From a handle's inputs to its counts and profiles. */
#include "api/handle.h"
#include "export/builds.h"
#include "input/merge.h"

static bool open_input(struct spgo *spgo, GError **error)
{
	const struct input_options *options = &spgo->request.input;

	if (!options->names->len)
		return export_request_check(&spgo->request, error);
	return spgo->input ||
	       input_open(options, options->names, &spgo->relay, &spgo->input, error);
}

enum spgo_status spgo_open(struct spgo *spgo)
{
	return call_end(spgo, open_input(spgo, call_begin(spgo)));
}

enum spgo_status spgo_merge(struct spgo *spgo, const char *directory)
{
	return call_end(spgo,
			merge_run(&spgo->request.input, directory, &spgo->relay, call_begin(spgo)));
}

/* `options` are the handle's, or a variant of them. */
static bool choose_builds(struct spgo *spgo, const struct export_options *options,
			  GPtrArray **builds, GError **error)
{
	const struct export_request variant = { spgo->request.input, *options };

	return export_request_check(&variant, error) && open_input(spgo, error) &&
	       export_choose_builds(spgo->input, options, builds, error);
}

enum spgo_status spgo_symbolize(struct spgo *spgo)
{
	const struct export_options options = export_options_for(
		&spgo->request.input,
		(struct export_options){ &format_llvm, .no_probes = spgo->request.options.no_probes,
					 .skip_missing = spgo->request.options.skip_missing });
	g_autoptr(GPtrArray) builds = NULL;
	GError **error = call_begin(spgo);

	return call_end(spgo,
			spgo->symbolized || (choose_builds(spgo, &options, &builds, error) &&
					     export_and_parse(builds, &options, &spgo->relay,
							      &spgo->symbolized, NULL, error)));
}

enum spgo_status spgo_export(struct spgo *spgo, const void **bytes, size_t *size)
{
	const struct export_options options =
		export_options_for(&spgo->request.input, spgo->request.options);
	g_autoptr(GPtrArray) builds = NULL;
	GError **error = call_begin(spgo);
	struct export_result *result;

	if (!choose_builds(spgo, &options, &builds, error) ||
	    !export_builds(builds, &options, &spgo->relay, &result, error))
		return call_end(spgo, false);
	export_result_destroy(spgo->exported);
	spgo->exported = result;
	*bytes = export_result_profile(result)->str;
	*size = export_result_profile(result)->len;
	return SPGO_OK;
}

enum spgo_status spgo_write(struct spgo *spgo, const char *path)
{
	return call_end(spgo, export_request_run(&spgo->request, path, &spgo->relay, &spgo->input,
						 call_begin(spgo)));
}
