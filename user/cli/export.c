/* spgo-bpf export: stored counts to a profile. */
#include "cli/export.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/output_file.h"
#include "cli/selection.h"
#include "cli/values.h"
#include "perfdata/perfdata.h"

#define MAX_THREADS 1024

static const char summary[] =
	"Writes a profile from counts. INPUT is an output directory, any tree of .spgo files,\n"
	"one such file, a perf.data file, or - for standard input. Several inputs add up.";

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
	*request = (struct export_request){
		.options.threads = g_get_num_processors(),
		.options.debug = { g_ptr_array_new_with_free_func(g_free),
				   g_ptr_array_new_with_free_func(g_free) },
	};
}

void export_request_deinit(struct export_request *request)
{
	g_strfreev(request->inputs);
	g_strfreev(request->binaries);
	g_free(request->output);
	g_ptr_array_unref(request->options.debug.files);
	g_ptr_array_unref(request->options.debug.directories);
}

static int check_request(const struct export_request *request)
{
	enum format format = request->options.format;

	if (!request->inputs)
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
	if (format_holds_addresses(format) && request->binaries && request->binaries[1])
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

static int parse_debug_paths(char **files, char **directories, struct debug_search *search)
{
	int error = 0;

	for (char **path = files; path && *path && !error; path++)
		error = parse_debug_file(*path, search->files);
	for (char **path = directories; path && *path && !error; path++)
		error = parse_debug_directory(*path, search->directories);
	return error;
}

static int parse_request(int argc, char **argv, struct export_request *request)
{
	g_autofree char *format = NULL;
	g_autofree char *gcc_version = NULL;
	g_autofree char *threads = NULL;
	g_auto(GStrv) debug_files = NULL;
	g_auto(GStrv) debug_directories = NULL;
	gboolean symbol_list = false;
	uint64_t thread_count = request->options.threads;
	/* Every value is a "filename", which GLib passes on unconverted in any locale. */
	const GOptionEntry entries[] = {
		{ "binary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&request->binaries,
		  "The recorded program or library; several go into one profile", "ELF" },
		{ "format", 0, 0, G_OPTION_ARG_FILENAME, (void *)&format,
		  "llvm, llvm-text, gcc, bolt or counts (default: for the binary's compiler)",
		  "F" },
		{ "gcc-version", 0, 0, G_OPTION_ARG_FILENAME, (void *)&gcc_version,
		  "The GCC that will read the profile (default: the binary's)", "N" },
		{ "debug-file", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&debug_files,
		  "A separate debug file; may be repeated", "FILE" },
		{ "debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&debug_directories,
		  "A directory to search for debug files; may be repeated", "DIR" },
		{ "symbol-list", 0, 0, G_OPTION_ARG_NONE, &symbol_list,
		  "Name the functions that never ran, which clang then takes for cold", NULL },
		{ "threads", 0, 0, G_OPTION_ARG_FILENAME, (void *)&threads,
		  "How many threads to use (default: one per CPU)", "N" },
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, (void *)&request->output,
		  "Where to write (default: standard output)", "FILE" },
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&request->inputs,
		  NULL, "INPUT..." },
		G_OPTION_ENTRY_NULL
	};
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(GError) error = NULL;

	g_set_prgname("spgo-bpf export");
	g_option_context_set_summary(context, summary);
	g_option_context_set_description(context, examples);
	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &error))
		return log_error(-EINVAL, "%s. See spgo-bpf export --help.", error->message);
	if (format && format_parse(format, &request->options.format))
		return -EINVAL;
	if (gcc_version && parse_gcc_version(gcc_version, &request->options.gcc_version))
		return -EINVAL;
	if (threads && parse_whole_number("--threads", threads, 1, MAX_THREADS, &thread_count))
		return -EINVAL;
	request->options.threads = thread_count;
	request->options.symbol_list = symbol_list;
	return parse_debug_paths(debug_files, debug_directories, &request->options.debug);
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

	for (char **path = request->binaries; path && *path; path++) {
		error = select_by_binary(sums, *path, &counts, &binary);
		if (error)
			return error;
		add_source(sources, counts, binary);
	}
	if (sources->len)
		return 0;
	error = select_only_program(sums, &counts);
	if (!error)
		error = select_recorded_file(counts, (const char *const *)request->inputs,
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
	const GPtrArray *named = request->options.debug.files;

	array_for_each(const struct export_source, source, sources) {
		if (source->binary)
			select_debug_files(&request->options.debug,
					   (const char *const *)request->inputs,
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
	for (char **input = request->inputs; *input; input++)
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
	int error = inputs_read((const char *const *)request->inputs, &perfdata_importer, &sums);

	g_array_set_clear_func(sources, source_deinit);
	if (!error)
		error = find_sources(request, sums, sources);
	if (!error) {
		find_debug_files(request, sources);
		error = refuse_to_overwrite_input(request, sources);
	}
	if (!error)
		error = export_profiles(&g_array_index(sources, struct export_source, 0),
					sources->len, &request->options, &exported);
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

	int status =
		parse_request(argc, argv, &request) ? EXIT_USAGE : export_request_run(&request);

	export_request_deinit(&request);
	return status;
}
