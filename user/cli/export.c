/* spgo-bpf export: stored counts to a profile. */
#include "cli/export.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/output_file.h"
#include "cli/selection.h"
#include "cli/values.h"

enum {
	OPTION_FORMAT = OPTION_LONG_ONLY,
	OPTION_GCC_VERSION,
	OPTION_SYMBOL_LIST,
};

static const struct cli_option output_options[] = {
	{ "output", 'o', "FILE", "where to write (standard output)" },
	{ "format", OPTION_FORMAT, "FORMAT",
	  "llvm, llvm-text, gcc, bolt, pprof or counts (as the compiler reads)" },
	{ "gcc-version", OPTION_GCC_VERSION, "N",
	  "the GCC that will read the profile (the one that built it)" },
	{ "symbol-list", OPTION_SYMBOL_LIST, NULL,
	  "name the functions that never ran, which clang takes for cold" },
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
	default:
		g_free(request->output);
		request->output = g_strdup(value);
		return 0;
	}
}

static int parse_request(int argc, char **argv, struct export_request *request)
{
	const struct option_group groups[] = {
		reading_binary_options(&request->reading),
		{ "Output", output_options, take_option, request },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf export",  usage,
					   examples,	       groups,
					   reading_take_input, &request->reading };

	return options_parse(&line, argc, argv);
}

static void source_deinit(void *source)
{
	binary_destroy((struct binary *)((struct export_source *)source)->binary);
}

/* Takes `binary`. One that is named twice counts once. */
static void add_source(GArray *sources, const struct counts *counts, struct binary *binary)
{
	struct export_source added = { counts, binary };

	array_for_each(const struct export_source, source, sources) {
		if (source->counts == counts) {
			binary_destroy(binary);
			return;
		}
	}
	g_array_append_val(sources, added);
}

static int find_sources(const struct export_request *request, const GPtrArray *sums,
			GArray *sources)
{
	const struct counts *counts;
	struct binary *binary;
	int error;

	for (char **path = request->reading.binaries; path && *path; path++) {
		error = select_by_binary(sums, *path, &counts, &binary);
		if (error)
			return error;
		add_source(sources, counts, binary);
	}
	if (sources->len)
		return 0;
	error = select_only_program(sums, &counts);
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
	add_source(sources, counts, binary);
	return 0;
}

static bool is_debug_file_of(const struct binary *binary, const char *path)
{
	return binary &&
	       ((binary->debug.path && output_is_same_file(path, binary->debug.path)) ||
		(binary->supplement.path && output_is_same_file(path, binary->supplement.path)));
}

static void find_debug_files(const struct export_request *request, const GArray *sources)
{
	const GPtrArray *named = request->reading.debug.files;

	array_for_each(const struct export_source, source, sources) {
		if (source->binary)
			select_debug_files(&request->reading.debug,
					   (const char *const *)request->reading.inputs,
					   (struct binary *)source->binary);
	}
	for (unsigned int i = 0; i < named->len; i++) {
		bool is_used = false;

		array_for_each(const struct export_source, source, sources)
			is_used |= is_debug_file_of(source->binary, named->pdata[i]);
		if (!is_used)
			log_warning("%s is not used: by build id or CRC, it is not debug info of "
				    "what is being exported. Name the recorded build's.",
				    (const char *)named->pdata[i]);
	}
}

static int refuse_to_overwrite_input(const struct export_request *request, const GArray *sources)
{
	g_autofree char *directory = g_path_get_dirname(request->output ?: "");
	g_autofree char *name = g_path_get_basename(request->output ?: "");
	bool is_thread_file = g_regex_match_simple("^data(\\.[0-9]+)?$", name, G_REGEX_RAW, 0);
	bool is_input = false;

	if (output_is_stdout(request->output))
		return 0;
	if (g_str_has_suffix(name, ".spgo"))
		return log_error(-EINVAL,
				 "%s would be taken for stored counts, and may hold some. Name "
				 "another file with -o.",
				 request->output);
	for (char **input = request->reading.inputs; *input; input++)
		is_input |= output_is_same_file(request->output, *input) ||
			    (is_thread_file && output_is_same_file(directory, *input));
	array_for_each(const struct export_source, source, sources)
		is_input |= source->binary &&
			    (output_is_same_file(request->output, source->binary->path) ||
			     is_debug_file_of(source->binary, request->output));
	if (is_input)
		return log_error(-EINVAL, "%s is one of the inputs. Name another file with -o.",
				 request->output);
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

static int run(const struct export_request *request)
{
	g_autoptr(GPtrArray) sums = NULL;
	g_autoptr(GArray) sources = g_array_new(false, false, sizeof(struct export_source));
	auto_destroy(exported) struct exported *exported = NULL;
	struct export_options options = request->options;
	int error = reading_sum(&request->reading, &sums);

	options.threads = request->reading.threads;
	g_array_set_clear_func(sources, source_deinit);
	if (!error)
		error = find_sources(request, sums, sources);
	if (!error) {
		find_debug_files(request, sources);
		error = refuse_to_overwrite_input(request, sources);
	}
	if (!error)
		error = export_profiles(&g_array_index(sources, struct export_source, 0),
					sources->len, &options, &exported);
	if (!error)
		error = output_write(request->output, exported->bytes);
	if (!error && !output_is_stdout(request->output))
		say_how_to_use(exported, request->output);
	return error;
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
