#include "export/request.h"

#include <string.h>

#include "base/log.h"
#include "base/quantity.h"

#define NEWEST_GCOV_VERSION 3

void export_request_init(struct export_request *request)
{
	*request = (struct export_request){ 0 };
	reading_init(&request->reading);
}

void export_request_deinit(struct export_request *request)
{
	reading_deinit(&request->reading);
	g_free(request->manifest);
}

int export_request_check(const struct export_request *request)
{
	enum format format = request->options.format;

	if (request->options.gcc_version && format != FORMAT_AUTO && format != FORMAT_GCC)
		return log_error(-EINVAL, "--gcc-version does not apply to --format %s. Drop one.",
				 format_name(format));
	if (request->options.gcc_file_version && format != FORMAT_GCC)
		return log_error(-EINVAL, "gcov-version applies to the format gcc. Set that too.");
	if (request->options.symbol_list &&
	    (request->options.gcc_version || (format != FORMAT_AUTO && format != FORMAT_LLVM)))
		return log_error(-EINVAL, "only LLVM's extensible binary format has a symbol list. "
					  "Choose that format, or do without the list.");
	if (format_holds_addresses(format) && request->reading.binaries &&
	    request->reading.binaries[1])
		return log_error(-EINVAL,
				 "--format %s holds the addresses of one binary. Give "
				 "--binary only once.",
				 format_name(format));
	if (request->options.skip_missing && !request->reading.filter.programs->len)
		return log_error(-EINVAL, "--skip-missing applies to the builds of --program NAME. "
					  "Add that, or drop it.");
	return 0;
}

static int choose_manifest(struct export_request *request, const char *path)
{
	g_free(request->manifest);
	request->manifest = g_strdup(path);
	request->manifest_is_chosen = true;
	return 0;
}

static int take_flag(struct export_request *request, const char *option)
{
	if (!strcmp(option, "symbol-list"))
		request->options.symbol_list = true;
	else if (!strcmp(option, "skip-missing"))
		request->options.skip_missing = true;
	else if (!strcmp(option, "no-correction"))
		request->reading.keep_raw = true;
	else if (!strcmp(option, "no-manifest"))
		choose_manifest(request, NULL);
	else
		return log_error(-EINVAL,
				 "'%s' is no flag. Give it a value, or see spgo-bpf export --help, "
				 "and leave out the dashes.",
				 option);
	return 0;
}

static int take_gcov_version(struct export_options *options, const char *value)
{
	uint64_t version = options->gcc_file_version;
	int error = parse_whole_number("gcov-version", value, 1, NEWEST_GCOV_VERSION, &version);

	options->gcc_file_version = version;
	return error;
}

int export_request_set(struct export_request *request, const char *option, const char *value)
{
	const struct reading_option *shared = reading_find_option(option);

	if (!value)
		return take_flag(request, option);
	if (!*value)
		return log_error(-EINVAL,
				 "the value of '%s' is empty. Give one, or NULL for a flag.",
				 option);
	if (shared)
		return shared->take(&request->reading, value);
	if (!strcmp(option, "format"))
		return format_parse(value, &request->options.format);
	if (!strcmp(option, "gcc-version"))
		return parse_gcc_version(value, &request->options.gcc_version);
	if (!strcmp(option, "gcov-version"))
		return take_gcov_version(&request->options, value);
	if (!strcmp(option, "manifest"))
		return choose_manifest(request, value);
	return log_error(-EINVAL,
			 "'%s' is no option that takes a value. See spgo-bpf export --help, and "
			 "leave out the dashes.",
			 option);
}
