#include "export/options.h"

#include "format/gcc_releases.h"

const struct option_row export_format_options[] = {
	{ "format", "FORMAT", "(as the compiler reads)", parse_format,
	  offsetof(struct export_options, format), .list_values = format_list },
	{ "gcc-version", "N", "the GCC that will read the profile (the one that built it)",
	  parse_gcc_version, offsetof(struct export_options, gcc_version) },
	{ 0 },
};

bool export_options_check(const struct export_options *options, GError **error)
{
	const struct format *format = options->format;

	if (format == &format_gcda && !options->graphs)
		return fail_as(error, FAILURE_USAGE,
			       "--format gcda needs GCC's flow graphs. Let `spgo-bpf build "
			       "--profile` get them, or give `spgo-bpf export` --graphs DIR.");
	if (format != &format_gcda && options->graphs)
		return fail_as(error, FAILURE_USAGE,
			       "--graphs applies to --format gcda. Add that too.");
	if (options->gcc_version && format && format->reader != COMPILER_GCC)
		return fail_as(error, FAILURE_USAGE,
			       "--gcc-version does not apply to --format %s. Drop one.",
			       format->name);
	if (options->gcc_file_version && format != &format_gcc)
		return fail_as(error, FAILURE_USAGE,
			       "gcov-version applies to the format gcc. Set that too.");
	if (options->symbol_list && (options->gcc_version || (format && format != &format_llvm)))
		return fail_as(error, FAILURE_USAGE,
			       "only LLVM's extensible binary format has a symbol list. Choose "
			       "that format, or do without the list.");
	return true;
}
