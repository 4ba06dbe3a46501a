/* spgo-bpf diff: how alike two profiles are, and how much of the old one fits a new binary. */
#include "diff/diff.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/log.h"
#include "base/output_file.h"
#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/view.h"
#include "diff/match.h"
#include "diff/match_view.h"
#include "report/html.h"

#define DEFAULT_TOP 15

static const char usage[] =
	"Usage: spgo-bpf diff OLD NEW [OPTION...]\n"
	"       spgo-bpf diff OLD ELF [OPTION...]\n"
	"\n"
	"Says how alike two profiles are, which functions moved, and how much of OLD still fits\n"
	"the new binary. OLD and NEW are each a profile for LLVM or GCC, an output directory, any\n"
	"tree of .spgo files, one such file, a perf.data file, or - for standard input.\n";

static const char examples[] =
	"Examples:\n"
	"  spgo-bpf diff app.prof spgo-out                      what changed since app.prof\n"
	"  spgo-bpf diff app.prof new.prof --min-similarity 90  is it worth a commit?\n"
	"  spgo-bpf diff app.prof build/app --min-match 80      has the source moved on?\n"
	"  spgo-bpf diff app.prof spgo-out --html diff.html\n"
	"  git show HEAD~:app.prof | spgo-bpf diff - app.prof --json\n"
	"\n"
	"Exit status: 0 success, 1 failure, 2 usage, 3 a threshold was not met.\n";

static bool set_threshold(const char *option, const char *text, void *field, GError **error)
{
	double *percent = field;

	if (!parse_number(option, text, "%", 0, 100, percent, error))
		return false;
	if (*percent > 0 && *percent < 1 && !strchr(text, '%'))
		return fail_with(error, "%s takes a percentage. Write %g, or else %g%%.", option,
				 *percent * 100, *percent);
	return true;
}

static bool set_rows(const char *option, const char *text, void *rows, GError **error)
{
	return parse_whole_number(option, text, 0, UINT32_MAX, rows, error);
}

static const struct option_row threshold_options[] = {
	{ "min-similarity", "PERCENT", "exit with 3 if the profiles are less alike", set_threshold,
	  offsetof(struct diff_thresholds, min_similarity_percent) },
	{ "min-match", "PERCENT", "exit with 3 if less of OLD fits the new binary", set_threshold,
	  offsetof(struct diff_thresholds, min_match_percent) },
	{ 0 },
};

static const struct option_row view_options[] = {
	{ "json", NULL, "write JSON, with every function", set_flag, offsetof(struct view, json) },
	{ "html", "FILE", "write a page that works offline", set_text,
	  offsetof(struct view, html) },
	{ "top", "N", "how many functions to list (" G_STRINGIFY(DEFAULT_TOP) ")", set_rows,
	  offsetof(struct view, rows) },
	{ 0 },
};

static bool check_operands(const struct input_options *input, GError **error)
{
	const GPtrArray *names = input->names;

	if (names->len != 2 && (names->len != 1 || !input->binaries->len))
		return fail_as(error, FAILURE_USAGE,
			       "diff takes two inputs, not %u: the old profile, and the new one or "
			       "the new binary, as in spgo-bpf diff app.prof spgo-out",
			       names->len);
	if (names->len == 2 && !strcmp(names->pdata[0], "-") && !strcmp(names->pdata[1], "-"))
		return fail_as(error, FAILURE_USAGE,
			       "only one input can be standard input. Name the other.");
	return true;
}

static int judge(const json_t *diff)
{
	member_for_each(failure, diff, "failed") {
		const char *name = text_at(failure, "threshold");

		if (is_true_at(failure, "is_unknown")) {
			log_warning("--%s %g is not met, since the match is unknown. %s", name,
				    number_at(failure, "min_percent"),
				    match_is_partial(json_object_get(diff, "match"))
					    ? PARTIAL_MATCH_REMEDY
					    : MATCH_REMEDY);
			continue;
		}
		log_warning("%g%% is below --%s %g: %s", number_at(failure, "percent"), name,
			    number_at(failure, "min_percent"),
			    strcmp(name, "min-match")
				    ? "the profile has changed."
				    : "the old profile is stale. Record the new build.");
	}
	return json_array_size(json_object_get(diff, "failed")) ? EXIT_THRESHOLD : EXIT_SUCCESS;
}

/* view_show() would write the packed rows as strings. */
static bool show(const struct view *view, const json_t *diff, GError **error)
{
	g_autoptr(GString) json = view->json ? json_write_with_rows(diff, "functions") : NULL;

	return json ? output_write(NULL, json, error)
		    : view_show(view, diff, diff_to_text, diff_as_html, error);
}

int command_diff(int argc, char **argv, GError **error)
{
	__attribute__((cleanup(input_options_deinit))) struct input_options input;
	struct diff_thresholds thresholds = { 0 };
	struct view view = { .rows = DEFAULT_TOP };
	const struct option_group groups[] = {
		INPUT_BINARY_GROUPS(&input),
		INPUT_COUNTING_GROUPS(&input),
		{ "Releases", input_program_options, &input },
		{ "Thresholds", threshold_options, &thresholds },
		{ "Output", view_options, &view },
		{ "", quiet_option },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf diff", usage,	 examples,
					   groups,	    append_text, &input.names };
	json_auto_t *diff = NULL;

	input_options_init(&input);
	if (options_parse(&line, argc, argv, error) && view_check(&view, &input, error) &&
	    check_operands(&input, error) &&
	    diff_operands(&input, thresholds, &log_listener, &diff, error) &&
	    show(&view, diff, error))
		return judge(diff);
	return EXIT_SUCCESS;
}
