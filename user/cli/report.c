/* spgo-bpf report: whether counts are good, and what they show. */
#include "report/report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/json.h"
#include "base/log.h"
#include "base/output_file.h"
#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/view.h"
#include "report/html.h"
#include "report/text.h"

#define DEFAULT_ROWS 12
#define MAX_TEXT_COLUMNS 110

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
	struct report_options options;
	struct view view;
};

static bool set_function(const char *option, const char *text, void *field, GError **error)
{
	if (*(const char **)field)
		return fail_with(error, "--function is given twice. Name one function.");
	if (!text[strspn(text, " \t")])
		return fail_with(error, "--function is empty. Name a function.");
	return set_text(option, text, field, error);
}

static bool set_rows(const char *option, const char *text, void *rows, GError **error)
{
	return parse_whole_number(option, text, 1, UINT32_MAX, rows, error);
}

static bool add_source_directory(const char *option, const char *text, void *field, GError **error)
{
	if (!g_file_test(text, G_FILE_TEST_IS_DIR))
		return fail_with(error,
				 "--source-dir %s is not a directory. Name the one that holds the "
				 "program's source.",
				 text);
	return append_text(option, text, field, error);
}

#define FIELD(member) offsetof(struct request, member)

static const struct option_row view_options[] = {
	{ "function", "NAME", "show this function's source, line by line", set_function,
	  FIELD(options.function) },
	{ "top", "N", "how many rows each table has in a terminal (" G_STRINGIFY(DEFAULT_ROWS) ")",
	  set_rows, FIELD(view.rows) },
	{ "json", NULL, "print everything as JSON", set_flag, FIELD(view.json) },
	{ "html", "FILE", "write a page that works offline", set_text, FIELD(view.html) },
	{ "source-dir", "DIR", "where moved or private source files are; may be repeated",
	  add_source_directory, FIELD(options.source_directories) },
	{ "no-source", NULL, "read no source files, as for a page to share", set_flag,
	  FIELD(options.no_source) },
	{ 0 },
};

static GString *as_text(const json_t *report, size_t rows)
{
	struct winsize window;
	size_t columns = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window)
				 ? 0
				 : MIN(window.ws_col, MAX_TEXT_COLUMNS);

	return report_as_text(report, &(struct text_options){ rows, columns });
}

static bool run(struct request *request, const struct input_options *input, GError **error)
{
	const struct view *view = &request->view;
	json_auto_t *report = json_object();

	if (!input->names->len)
		return fail_as(error, FAILURE_USAGE,
			       "report needs an INPUT: the directory that was recorded into, as in "
			       "spgo-bpf report spgo-out");
	request->options.is_for_page = view->html;
	request->options.has_timeline = view->html || view->json;
	if (!report_create(input, &request->options, &log_listener, report, error) ||
	    !view_show(view, report, as_text, report_as_html, error))
		return false;
	if (!output_is_stdout(view->html))
		log_info("wrote %s. %s", view->html,
			 text_at(json_object_get(report, "verdict"), "line"));
	return true;
}

int command_report(int argc, char **argv, GError **error)
{
	__attribute__((cleanup(input_options_deinit))) struct input_options input;
	g_autoptr(GPtrArray) directories = owning_list_create();
	struct request request = { .options.source_directories = directories,
				   .view.rows = DEFAULT_ROWS };
	const struct option_group groups[] = {
		{ "Views", view_options, &request },
		{ "Inputs", input_list_options, &input },
		INPUT_BINARY_GROUPS(&input),
		INPUT_COUNTING_GROUPS(&input),
		{ "", quiet_option },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf report", usage,	   examples, groups,
					   append_text,	      &input.names };

	input_options_init(&input);
	if (options_parse(&line, argc, argv, error) && view_check(&request.view, &input, error))
		run(&request, &input, error);
	return EXIT_SUCCESS;
}
