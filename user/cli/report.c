/* spgo-bpf report: whether counts are good, and what they show. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/json.h"
#include "base/log.h"
#include "base/output_file.h"
#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "input/build.h"
#include "report/html.h"
#include "report/model.h"
#include "report/text.h"
#include "report/timeline.h"
#include "verdict/verdict.h"

#define DEFAULT_ROWS 12
#define MAX_TEXT_COLUMNS 110
/* These keep a page quick to open, however large the program. */
#define PAGE_LISTINGS 3000
#define PAGE_SITES 30000

enum {
	OPTION_JSON = OPTION_LONG_ONLY,
	OPTION_HTML,
	OPTION_FUNCTION,
	OPTION_TOP,
	OPTION_SOURCE_DIR,
	OPTION_NO_SOURCE,
};

static const struct cli_option view_options[] = {
	{ "function", OPTION_FUNCTION, "NAME", "show this function's source, line by line" },
	{ "top", OPTION_TOP, "N", "how many rows each table has in a terminal (12)" },
	{ "json", OPTION_JSON, NULL, "print everything as JSON" },
	{ "html", OPTION_HTML, "FILE", "write a page that works offline" },
	{ "source-dir", OPTION_SOURCE_DIR, "DIR",
	  "where moved or private source files are; may be repeated" },
	{ "no-source", OPTION_NO_SOURCE, NULL, "read no source files, as for a page to share" },
	{ 0 },
};

static const char usage[] =
	"Usage: spgo-bpf report INPUT... [OPTION...]\n"
	"\n"
	"Says whether there are enough samples, and shows the hot functions, branches and calls.\n"
	"INPUT is an output directory, any tree of .spgo files, one such file, a perf.data file,\n"
	"or - for standard input. Several inputs add up.\n";

static const char examples[] =
	"Examples:\n"
	"  spgo-bpf report spgo-out\n"
	"  spgo-bpf report spgo-out --html report.html\n"
	"  spgo-bpf report spgo-out --function Parser::next --source-dir ~/src/app\n"
	"  spgo-bpf report perf.data --binary build/app\n"
	"  spgo-bpf report spgo-out --json | jq --exit-status .verdict.enough\n"
	"\n"
	"Exit status: 0 success, whatever the verdict; 1 failure; 2 usage.\n";

struct request {
	struct reading reading;
	bool json;
	const char *html;
	const char *function;
	uint64_t rows;
	GPtrArray *source_directories;
	bool no_source;
	GHashTable *named; /* struct counts to the struct binary that --binary gave for it */
};

static int take_option(void *context, int id, char *value)
{
	struct request *request = context;

	switch (id) {
	case OPTION_JSON:
		request->json = true;
		return 0;
	case OPTION_HTML:
		request->html = value;
		return 0;
	case OPTION_FUNCTION:
		if (request->function)
			return log_error(-EINVAL, "--function is given twice. Name one function.");
		request->function = value;
		return 0;
	case OPTION_TOP:
		return parse_whole_number("--top", value, 1, UINT32_MAX, &request->rows);
	case OPTION_SOURCE_DIR:
		if (!g_file_test(value, G_FILE_TEST_IS_DIR))
			return log_error(-EINVAL,
					 "--source-dir %s is not a directory. Name the one that "
					 "holds the program's source.",
					 value);
		g_ptr_array_add(request->source_directories, value);
		return 0;
	default:
		request->no_source = true;
		return 0;
	}
}

static int check_request(const struct request *request)
{
	if (!request->reading.inputs)
		return log_error(-EINVAL, "report needs an INPUT: the directory that was recorded "
					  "into, as in spgo-bpf report spgo-out");
	if (request->json && request->html)
		return log_error(-EINVAL, "--json and --html are two views. Choose one.");
	if (request->function && !request->function[strspn(request->function, " \t")])
		return log_error(-EINVAL, "--function is empty. Name a function.");
	return 0;
}

static int parse_request(int argc, char **argv, struct request *request)
{
	const struct option_group groups[] = {
		{ "Views", view_options, take_option, request },
		reading_input_options(&request->reading),
		reading_binary_options(&request->reading),
		reading_selection_options(&request->reading),
		reading_weighing_options(&request->reading),
		reading_correction_options(&request->reading),
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf report",  usage,
					   examples,	       groups,
					   reading_take_input, &request->reading };

	return options_parse(&line, argc, argv) ?: html_check_path(&request->reading, request->html) ?: check_request(request);
}

/* An output directory without counts is no mistake here: the verdict says why it has none. */
static int read_sums(const struct reading *reading, GPtrArray **sums)
{
	g_autoptr(GPtrArray) inputs = g_ptr_array_new_null_terminated(1, NULL, true);
	struct reading counted = *reading;

	for (char **input = reading->inputs; *input; input++) {
		if (!runs_counted_nothing(*input))
			g_ptr_array_add(inputs, *input);
	}
	counted.inputs = (char **)inputs->pdata;
	if (inputs->len)
		return reading_sum(&counted, sums);
	*sums = g_ptr_array_new();
	return 0;
}

static int choose_binaries(struct request *request, const GPtrArray *sums, GPtrArray *chosen)
{
	if (!request->reading.binaries || !sums->len) {
		g_ptr_array_extend(chosen, (GPtrArray *)sums, NULL, NULL);
		return 0;
	}
	for (char **path = request->reading.binaries; *path; path++) {
		const struct counts *counts;
		struct binary *binary;
		int error = select_by_binary(sums, *path, &counts, &binary);

		if (error)
			return error;
		if (g_hash_table_insert(request->named, (void *)counts, binary))
			g_ptr_array_add(chosen, (void *)counts);
	}
	return 0;
}

static int find_binary(void *context, const struct counts *counts, struct binary **binary)
{
	const struct request *request = context;
	const char *const *inputs = (const char *const *)request->reading.inputs;
	int error = 0;

	if (!g_hash_table_steal_extended(request->named, counts, NULL, (void **)binary))
		error = select_recorded_file(counts, inputs, true, binary);
	if (!error)
		select_debug_files(&request->reading.debug, inputs, *binary);
	return error;
}

static size_t terminal_columns(void)
{
	struct winsize window;

	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) ? 0 : MIN(window.ws_col, MAX_TEXT_COLUMNS);
}

static GBytes *render(const struct request *request, const json_t *report)
{
	if (request->html)
		return report_as_html(report);
	if (!request->json)
		return report_as_text(report,
				      &(struct text_options){ request->rows, terminal_columns() });

	/* Escapes keep a target's control characters from the terminal. */
	g_autofree char *json =
		json_dumps(report, JSON_INDENT(1) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));

	return g_string_free_to_bytes(g_string_append_c(g_string_new(json), '\n'));
}

static int build_report(struct request *request, const GPtrArray *sums, json_t *report)
{
	const char *const *inputs = (const char *const *)request->reading.inputs;
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	int error = choose_binaries(request, sums, chosen);

	if (error)
		return error;

	const struct counts *subject = verdict_subject(chosen);
	auto_destroy(run_totals) struct run_totals *totals = run_totals_read(inputs, chosen);
	auto_destroy(model) struct model *model = model_create(
		chosen, find_binary, request, request->reading.keep_raw, request->reading.threads);
	const struct model_options options = { request->html ? PAGE_LISTINGS : 0,
					       request->html ? PAGE_SITES : SIZE_MAX,
					       request->no_source ? NULL
								  : request->source_directories,
					       verdict_has_void_walks(totals) };

	if (request->function && subject)
		error = model_choose_function(model, request->function);
	if (error)
		return error;
	json_object_set_new(report, "verdict",
			    verdict_create(subject, model_correction(model, subject), totals));
	if (request->html || request->json)
		json_object_set_new(report, "timeline",
				    subject ? timeline_create(inputs, subject) : json_array());
	model_describe(model, &options, report);
	return 0;
}

static int run(struct request *request)
{
	g_autoptr(GPtrArray) sums = NULL;
	json_auto_t *report = json_object();
	int error = read_sums(&request->reading, &sums) ?: build_report(request, sums, report);

	if (error)
		return error;

	g_autoptr(GBytes) view = render(request, report);

	error = output_write(request->html, view);
	if (!error && !output_is_stdout(request->html))
		log_info("wrote %s. %s", request->html,
			 text_at(json_object_get(report, "verdict"), "line"));
	return error;
}

int command_report(int argc, char **argv)
{
	g_autoptr(GPtrArray) directories = g_ptr_array_new();
	g_autoptr(GHashTable) named = g_hash_table_new_full(NULL, NULL, NULL, binary_free);
	struct request request = { .rows = DEFAULT_ROWS,
				   .source_directories = directories,
				   .named = named };

	reading_init(&request.reading);

	int outcome = parse_request(argc, argv, &request);
	int status = outcome ? options_exit_status(outcome) : run(&request) != 0;

	reading_deinit(&request.reading);
	return status;
}
