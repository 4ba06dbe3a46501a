/* spgo-bpf diff: how alike two profiles are, and how much of the old one fits a new binary. */
#include "diff/diff.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "diff/similarity.h"
#include "input/build.h"
#include "input/operand.h"
#include "report/html.h"

#define DEFAULT_TOP 15

enum {
	OPTION_JSON = OPTION_LONG_ONLY,
	OPTION_HTML,
	OPTION_TOP,
	OPTION_MIN_SIMILARITY,
	OPTION_MIN_MATCH,
	OPTION_PROGRAM,
};

struct request {
	struct reading reading;
	bool json;
	const char *html;
	uint64_t top;
	double min_similarity_percent;
	double min_match_percent;
};

static const struct cli_option release_options[] = {
	{ "program", OPTION_PROGRAM, "NAME",
	  "all builds of this program or library; may be repeated" },
	{ 0 },
};

static const struct cli_option threshold_options[] = {
	{ "min-similarity", OPTION_MIN_SIMILARITY, "PERCENT",
	  "exit with 3 if the profiles are less alike" },
	{ "min-match", OPTION_MIN_MATCH, "PERCENT",
	  "exit with 3 if less of OLD fits the new binary" },
	{ 0 },
};

static const struct cli_option output_options[] = {
	{ "json", OPTION_JSON, NULL, "write JSON, with every function" },
	{ "html", OPTION_HTML, "FILE", "write a page that works offline" },
	{ "top", OPTION_TOP, "N", "how many functions to list (" G_STRINGIFY(DEFAULT_TOP) ")" },
	{ 0 },
};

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

static int parse_threshold(const char *option, const char *text, double *percent)
{
	int error = parse_number(option, text, "%", 0, 100, percent);

	if (!error && *percent > 0 && *percent < 1 && !strchr(text, '%'))
		return log_error(-EINVAL, "%s takes a percentage. Write %g, or else %g%%.", option,
				 *percent * 100, *percent);
	return error;
}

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
	case OPTION_PROGRAM:
		return reading_find_option("program")->take(&request->reading, value);
	case OPTION_TOP:
		return parse_whole_number("--top", value, 0, UINT32_MAX, &request->top);
	case OPTION_MIN_SIMILARITY:
		return parse_threshold("--min-similarity", value, &request->min_similarity_percent);
	default:
		return parse_threshold("--min-match", value, &request->min_match_percent);
	}
}

static int parse_request(int argc, char **argv, struct request *request)
{
	struct reading *reading = &request->reading;
	const struct option_group groups[] = {
		reading_binary_options(reading),
		reading_selection_options(reading),
		reading_weighing_options(reading),
		reading_correction_options(reading),
		{ "Releases", release_options, take_option, request },
		{ "Thresholds", threshold_options, take_option, request },
		{ "Output", output_options, take_option, request },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf diff",    usage,  examples, groups,
					   reading_take_input, reading };
	int outcome = options_parse(&line, argc, argv) ?: html_check_path(reading, request->html);
	unsigned int count = reading->inputs ? g_strv_length(reading->inputs) : 0;

	if (outcome)
		return outcome;
	if (request->json && request->html)
		return log_error(-EINVAL, "--json and --html are two views. Choose one.");
	if (count != 2 && (count != 1 || !reading->binaries))
		return log_error(
			-EINVAL,
			"diff takes two inputs, not %u: the old profile, and the new one or "
			"the new binary, as in spgo-bpf diff app.prof spgo-out",
			count);
	if (count == 2 && !strcmp(reading->inputs[0], "-") && !strcmp(reading->inputs[1], "-"))
		return log_error(-EINVAL, "only one input can be standard input. Name the other.");
	return 0;
}

static bool selects_or_weighs(const struct filter *filter)
{
	return filter->since.text || filter->until.text || filter->labels->len ||
	       filter->cpu_models->len || filter->programs->len || filter->half_life_ns ||
	       filter_has_weights(filter);
}

/* `new` may be NULL. */
static int check_kinds(const struct request *request, const struct profile_input *old,
		       const struct profile_input *new)
{
	if (old->kind == INPUT_BINARY)
		return log_error(-EINVAL,
				 "%s is a binary. The old profile comes first, as in spgo-bpf diff "
				 "app.prof build/app",
				 old->name);
	if (request->min_similarity_percent && (!new || new->kind == INPUT_BINARY))
		return log_error(-EINVAL,
				 "--min-similarity needs two profiles. For a profile and a "
				 "binary, use --min-match.");
	if (selects_or_weighs(&request->reading.filter) && old->kind != INPUT_COUNTS &&
	    (!new || new->kind != INPUT_COUNTS))
		return log_error(
			-EINVAL,
			"neither input holds counts, and a profile has no times, labels or "
			"builds to select by. Give those options to export.");
	return 0;
}

/* Counts take the format of the file that they are compared with. */
static int load(const struct request *request, struct profile_input *input,
		const struct profile_input *other)
{
	if (!input || input->kind == INPUT_BINARY)
		return 0;
	if (input->kind == INPUT_COUNTS)
		return profile_input_symbolize(input, &request->reading,
					       other ? other->file : NULL);
	if (!sum_of_lines(input->file->profile))
		return log_error(
			-ENODATA,
			"%s has no counts, so there is nothing to compare. Export it again "
			"from a recording that took samples.",
			input->name);
	return 0;
}

static int add_binary(const struct request *request, const char *path, GPtrArray *binaries)
{
	struct binary *binary;
	int error = binary_open(path, &binary);

	if (error)
		return error;
	select_debug_files(&request->reading.debug, (const char *const *)request->reading.inputs,
			   binary);
	g_ptr_array_add(binaries, binary);
	return 0;
}

/* The new input's own, and each --binary that neither input has counts for. */
static int find_new_binaries(const struct request *request, const struct profile_input *old,
			     const struct profile_input *new, GPtrArray *binaries)
{
	int error = new && new->kind == INPUT_BINARY ? add_binary(request, new->path, binaries) : 0;

	for (char **path = request->reading.binaries; !error && path && *path; path++) {
		auto_destroy(binary) struct binary *binary = NULL;

		error = binary_open(*path, &binary);
		if (error || binaries_have(binaries, binary->build_id) ||
		    (new && binaries_have(old->binaries, binary->build_id)))
			continue;
		if (new && new->kind == INPUT_COUNTS &&
		    !binaries_have(new->binaries, binary->build_id))
			return log_error(-ESTALE,
					 "%s has build id %s, for which neither input has counts. "
					 "Name a build that was recorded, or leave out --binary.",
					 *path, binary->build_id);
		error = add_binary(request, *path, binaries);
	}
	while (new && new->binaries->len) {
		struct binary *binary = g_ptr_array_steal_index(new->binaries, 0);

		if (binaries_have(binaries, binary->build_id))
			binary_destroy(binary);
		else
			g_ptr_array_add(binaries, binary);
	}
	return error;
}

static struct diff_side side_of(const struct profile_input *input)
{
	if (!input)
		return (struct diff_side){ 0 };
	return (struct diff_side){ input->name, input->kind == INPUT_COUNTS, input->file };
}

static int compare(const struct request *request, struct profile_input *old,
		   struct profile_input *new, json_t **result)
{
	g_autoptr(GPtrArray) binaries = binaries_create();
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	auto_destroy(outline) struct outline *outline = outline_create();
	const struct filter *filter = &request->reading.filter;
	int error = load(request, old, new) ?: load(request, new, old);

	if (!error) {
		filter_warn_of_idle_weights(filter, filter->applied_weights);
		error = find_new_binaries(request, old, new, binaries);
	}
	for (unsigned int i = 0; !error && i < binaries->len; i++) {
		const struct binary *binary = binaries->pdata[i];

		g_ptr_array_add(paths, binary->path);
		error = outline_add(outline, binary, old->file->format == FORMAT_GCC,
				    request->reading.threads);
	}
	if (error)
		return error;
	if (request->min_match_percent && !paths->len)
		return log_error(-EINVAL,
				 "--min-match needs the new binary. Name it with --binary ELF.");
	*result = diff_to_json(
		&(struct diff){ side_of(old), side_of(new), paths->len ? outline : NULL, paths,
				request->min_similarity_percent, request->min_match_percent });
	return 0;
}

static int show(const struct request *request, const json_t *diff)
{
	if (request->json)
		return output_json(diff);
	if (request->html)
		return diff_write_html(diff, request->html);

	g_autoptr(GBytes) text = diff_to_text(diff, request->top);

	return output_write(NULL, text);
}

static int judge(const json_t *diff)
{
	const json_t *failed = json_object_get(diff, "failed");

	for (size_t i = 0; i < json_array_size(failed); i++) {
		const char *name;
		double least, actual;

		json_unpack(json_array_get(failed, i), "{s:s, s:f, s:f}", "threshold", &name,
			    "min_percent", &least, "percent", &actual);
		log_warning("%g%% is below --%s %g: %s", actual, name, least,
			    strcmp(name, "min-match")
				    ? "the profile has changed. Take the new one."
				    : "the old profile is stale. Record the new build.");
	}
	return json_array_size(failed) ? EXIT_THRESHOLD : EXIT_SUCCESS;
}

static int run(const struct request *request)
{
	char **inputs = request->reading.inputs;
	auto_destroy(profile_input) struct profile_input *old = NULL;
	auto_destroy(profile_input) struct profile_input *new = NULL;
	json_auto_t *diff = NULL;

	if (profile_input_open(inputs[0], &old) ||
	    (inputs[1] && profile_input_open(inputs[1], &new)))
		return EXIT_FAILURE;
	if (check_kinds(request, old, new))
		return EXIT_USAGE;
	if (compare(request, old, new, &diff) || show(request, diff))
		return EXIT_FAILURE;
	return judge(diff);
}

int command_diff(int argc, char **argv)
{
	struct request request = { .top = DEFAULT_TOP };
	g_autoptr(GHashTable) weights_of_either_side = g_hash_table_new(NULL, NULL);

	reading_init(&request.reading);
	request.reading.filter.applied_weights = weights_of_either_side;

	int outcome = parse_request(argc, argv, &request);
	int status = outcome ? options_exit_status(outcome) : run(&request);

	reading_deinit(&request.reading);
	return status;
}
