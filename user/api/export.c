/* From a handle's inputs to its counts and profiles. */
#include "api/handle.h"
#include "export/builds.h"
#include "export/destination.h"

static int require_inputs(const struct spgo *spgo)
{
	if (spgo->request.reading.inputs)
		return 0;
	return log_error(-EINVAL, "export needs an INPUT: the directory that was recorded into, as "
				  "in spgo-bpf export spgo-out -o app.prof");
}

enum spgo_status spgo_open(struct spgo *spgo)
{
	HANDLE_CALL(spgo);

	if (require_inputs(spgo))
		return SPGO_INVALID;
	return !spgo->sums && reading_sum(&spgo->request.reading, &spgo->sums) ? SPGO_FAILED
									       : SPGO_OK;
}

/* `request` is the handle's, or a variant of it. */
static enum spgo_status find_sources(struct spgo *spgo, const struct export_request *request,
				     GArray **sources)
{
	if (export_request_check(request))
		return SPGO_INVALID;
	return spgo_open(spgo)
		       ?: export_sources_find(request, spgo->sums, sources) ? SPGO_FAILED
									    : SPGO_OK;
}

static enum spgo_status make_profile(const struct export_request *request, const GArray *sources,
				     struct exported **exported)
{
	struct export_options options = request->options;

	options.threads = request->reading.threads;
	options.keep_raw = request->reading.keep_raw;
	if (export_profiles(&g_array_index(sources, struct export_source, 0), sources->len,
			    &options, exported))
		return SPGO_FAILED;
	return SPGO_OK;
}

/* By way of a file's bytes, so that a walk shows exactly what a compiler is given. */
enum spgo_status spgo_symbolize(struct spgo *spgo)
{
	HANDLE_CALL(spgo);
	struct export_request request = {
		.reading = spgo->request.reading,
		.options = { FORMAT_LLVM, .skip_missing = spgo->request.options.skip_missing },
	};
	g_autoptr(GArray) sources = NULL;
	auto_destroy(exported) struct exported *exported = NULL;
	g_autofree char *problem = NULL;

	if (spgo->symbolized)
		return SPGO_OK;

	enum spgo_status status = find_sources(spgo, &request, &sources)
					  ?: make_profile(&request, sources, &exported);

	if (!status && profile_file_parse(exported->bytes, &spgo->symbolized, &problem))
		return log_error(SPGO_FAILED, "the profile %s", problem);
	return status;
}

enum spgo_status spgo_export(struct spgo *spgo, const void **bytes, size_t *size)
{
	HANDLE_CALL(spgo);
	g_autoptr(GArray) sources = NULL;
	auto_destroy(exported) struct exported *exported = NULL;
	enum spgo_status status = find_sources(spgo, &spgo->request, &sources)
					  ?: make_profile(&spgo->request, sources, &exported);

	if (status)
		return status;
	g_bytes_unref(spgo->exported);
	spgo->exported = g_bytes_ref(exported->bytes);
	*bytes = g_bytes_get_data(spgo->exported, size);
	return SPGO_OK;
}

enum spgo_status spgo_write(struct spgo *spgo, const char *path)
{
	HANDLE_CALL(spgo);
	const struct export_request *request = &spgo->request;
	g_autoptr(GArray) sources = NULL;
	auto_destroy(exported) struct exported *exported = NULL;

	if (require_inputs(spgo) || export_request_check(request) ||
	    destination_check(request, path))
		return SPGO_INVALID;
	if (find_sources(spgo, request, &sources) ||
	    destination_check_clashes(request, sources, path) ||
	    make_profile(request, sources, &exported) || destination_write(request, exported, path))
		return SPGO_FAILED;
	return SPGO_OK;
}
