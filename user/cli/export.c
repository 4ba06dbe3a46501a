/* spgo-bpf export: stored counts to a profile. */
#include "cli/export.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "cli/commands.h"
#include "library/export_sources.h"
#include "library/manifest.h"
#include "library/output_file.h"
#include "library/values.h"

enum {
	OPTION_FORMAT = OPTION_LONG_ONLY,
	OPTION_GCC_VERSION,
	OPTION_SYMBOL_LIST,
	OPTION_MANIFEST,
	OPTION_NO_MANIFEST,
	OPTION_PROGRAM,
	OPTION_SKIP_MISSING,
};

static const struct cli_option build_options[] = {
	{ "program", OPTION_PROGRAM, "NAME",
	  "all builds of this program or library; may be repeated" },
	{ "skip-missing", OPTION_SKIP_MISSING, NULL,
	  "leave out those whose file or debug info is not found" },
	{ 0 },
};

static const struct cli_option output_options[] = {
	{ "output", 'o', "FILE", "where to write (standard output)" },
	{ "format", OPTION_FORMAT, "FORMAT",
	  "llvm, llvm-text, gcc, bolt, pprof or counts (as the compiler reads)" },
	{ "gcc-version", OPTION_GCC_VERSION, "N",
	  "the GCC that will read the profile (the one that built it)" },
	{ "symbol-list", OPTION_SYMBOL_LIST, NULL,
	  "name the functions that never ran, which clang takes for cold" },
	{ "manifest", OPTION_MANIFEST, "FILE",
	  "where to describe the profile (beside it, as *" MANIFEST_SUFFIX ")" },
	{ "no-manifest", OPTION_NO_MANIFEST, NULL, "write none" },
	{ 0 },
};

static const char usage[] =
	"Usage: spgo-bpf export INPUT... [OPTION...]\n"
	"\n"
	"Writes a profile from counts. INPUT is an output directory, any tree of .spgo files,\n"
	"one such file, a perf.data file, or - for standard input. Several inputs add up.\n";

static const char examples[] =
	"Examples:\n"
	"  spgo-bpf export spgo-out -o app.prof          for the compiler that built the program\n"
	"  spgo-bpf export spgo-out --format llvm-text   to read\n"
	"  spgo-bpf export spgo-out --gcc-version 15 -o app.afdo\n"
	"  spgo-bpf export perf.data --binary build/app -o app.prof\n"
	"  spgo-bpf export host1 host2 --binary build/libapp.so -o libapp.prof\n"
	"  spgo-bpf export fleet --program app --since 30d --half-life 7d -o app.prof\n"
	"\n"
	"Exit status: 0 success, 1 failure, 2 usage.\n";

void export_request_init(struct export_request *request)
{
	*request = (struct export_request){ 0 };
	reading_init(&request->reading);
}

void export_request_deinit(struct export_request *request)
{
	reading_deinit(&request->reading);
	g_free(request->output);
	g_free(request->manifest);
}

static int check_request(const struct export_request *request)
{
	enum format format = request->options.format;

	if (!request->reading.inputs)
		return log_error(-EINVAL, "export needs an INPUT: the directory that was recorded "
					  "into, as in spgo-bpf export spgo-out -o app.prof");
	if (request->output && !*request->output)
		return log_error(-EINVAL, "-o is empty. Name a file, or - for standard output.");
	if (request->options.gcc_version && format != FORMAT_AUTO && format != FORMAT_GCC)
		return log_error(-EINVAL, "--gcc-version does not apply to --format %s. Drop one.",
				 format_name(format));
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
	if (format != FORMAT_LLVM_TEXT && !format_holds_addresses(format) && !request->output &&
	    isatty(STDOUT_FILENO))
		return log_error(-EINVAL,
				 "the profile is binary, and standard output is a terminal. "
				 "Add -o FILE, or --format llvm-text to read it.");
	return 0;
}

static int take_option(void *context, int id, char *value)
{
	struct export_request *request = context;

	switch (id) {
	case OPTION_FORMAT:
		return format_parse(value, &request->options.format);
	case OPTION_GCC_VERSION:
		return parse_gcc_version(value, &request->options.gcc_version);
	case OPTION_SYMBOL_LIST:
		request->options.symbol_list = true;
		return 0;
	case OPTION_PROGRAM:
		g_ptr_array_add(request->reading.filter.programs, g_strdup(value));
		return 0;
	case OPTION_SKIP_MISSING:
		request->options.skip_missing = true;
		return 0;
	case OPTION_MANIFEST:
	case OPTION_NO_MANIFEST:
		g_free(request->manifest);
		request->manifest = g_strdup(value);
		request->manifest_is_chosen = true;
		return 0;
	default:
		g_free(request->output);
		request->output = g_strdup(value);
		return 0;
	}
}

static int parse_request(int argc, char **argv, struct export_request *request)
{
	const struct option_group groups[] = {
		reading_input_options(&request->reading),
		reading_selection_options(&request->reading),
		reading_binary_options(&request->reading),
		{ "Releases", build_options, take_option, request },
		{ "Output", output_options, take_option, request },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf export",  usage,
					   examples,	       groups,
					   reading_take_input, &request->reading };
	int outcome = options_parse(&line, argc, argv);

	if (!request->manifest_is_chosen && output_is_plain_file(request->output))
		request->manifest = g_strconcat(request->output, MANIFEST_SUFFIX, NULL);
	return outcome;
}

static int refuse_to_overwrite_input(const struct export_request *request, const GArray *sources,
				     const char *option, const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path ?: "");
	g_autofree char *name = g_path_get_basename(path ?: "");
	bool is_thread_file = g_regex_match_simple("^data(\\.[0-9]+)?$", name, G_REGEX_RAW, 0);
	bool is_input = false;

	if (output_is_stdout(path))
		return 0;
	if (g_str_has_suffix(name, ".spgo"))
		return log_error(-EINVAL,
				 "%s would be taken for stored counts, and may hold some. Name "
				 "another file with %s.",
				 path, option);
	for (char **input = request->reading.inputs; *input; input++)
		is_input |= output_is_same_file(path, *input) ||
			    (is_thread_file && output_is_same_file(directory, *input));
	array_for_each(const struct export_source, source, sources)
		is_input |= source->binary && (output_is_same_file(path, source->binary->path) ||
					       export_source_has_debug_file(source, path));
	if (is_input)
		return log_error(-EINVAL, "%s is one of the inputs. Name another file with %s.",
				 path, option);
	return 0;
}

static void say_how_to_use(const struct exported *exported, const char *path)
{
	if (!exported->compiler || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return;
	if (format_holds_addresses(exported->format))
		log_info("wrote %s. Use it with: %s %s%s", path, exported->compiler,
			 exported->use_flag, path);
	else
		log_info("wrote %zu function%s to %s. Build with: %s %s%s", exported->functions,
			 exported->functions == 1 ? "" : "s", path, exported->compiler,
			 exported->use_flag, path);
}

static int check_outputs(const struct export_request *request, const GArray *sources)
{
	const char *output = request->output, *manifest = request->manifest;
	g_autofree char *whole_output = g_canonicalize_filename(output ?: "-", NULL);
	g_autofree char *whole_manifest = g_canonicalize_filename(manifest ?: "", NULL);

	if (manifest && (output_is_stdout(output) ? output_is_stdout(manifest)
						  : !strcmp(whole_output, whole_manifest) ||
							    output_is_same_file(output, manifest)))
		return log_error(-EINVAL,
				 "the profile and its manifest would go to one place. Name "
				 "another file with -o or --manifest.");
	return refuse_to_overwrite_input(request, sources, "-o", output)
		       ?: refuse_to_overwrite_input(request, sources, "--manifest", manifest);
}

static int write_profile(const struct export_request *request, const GArray *sources)
{
	const struct export_source *first = &g_array_index(sources, struct export_source, 0);
	auto_destroy(exported) struct exported *exported = NULL;
	struct export_options options = request->options;

	options.threads = request->reading.threads;

	int error = export_profiles(first, sources->len, &options, &exported)
			    ?: output_write(request->output, exported->bytes);

	if (!error && request->manifest) {
		g_autoptr(GBytes) manifest =
			manifest_create(exported, &options, &request->reading.filter);

		error = output_write(request->manifest, manifest);
	}
	if (!error && !output_is_stdout(request->output))
		say_how_to_use(exported, request->output);
	return error;
}

static int run(const struct export_request *request)
{
	g_autoptr(GPtrArray) sums = NULL;
	g_autoptr(GArray) sources = NULL;

	return reading_sum(&request->reading, &sums)
		       ?: export_sources_find(request, sums, &sources)
		       ?: check_outputs(request, sources) ?: write_profile(request, sources);
}

int export_request_run(const struct export_request *request)
{
	if (check_request(request))
		return EXIT_USAGE;
	return run(request) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int command_export(int argc, char **argv)
{
	struct export_request request;

	export_request_init(&request);

	int outcome = parse_request(argc, argv, &request);
	int status = outcome ? options_exit_status(outcome) : export_request_run(&request);

	export_request_deinit(&request);
	return status;
}
