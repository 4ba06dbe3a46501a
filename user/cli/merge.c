/* spgo-bpf merge: counts and perf.data files into one output directory. */
#include "counts/merge.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/reading.h"

static const char usage[] =
	"Usage: spgo-bpf merge INPUT... -o DIR [OPTION...]\n"
	"\n"
	"Adds counts to DIR, and sums what it holds into few files. INPUT is an output directory,\n"
	"any tree of .spgo files, one such file, a perf.data file, or - for standard input.\n"
	"What DIR already holds counts once, so a merge may be repeated. A selection applies\n"
	"to the inputs. Counts are never rescaled: give weights and --half-life to export.\n";

static const char examples[] =
	"Examples:\n"
	"  spgo-bpf merge perf.data -o spgo-out      keep a recording at a fraction of its size\n"
	"  spgo-bpf merge host1 host2 -o fleet\n"
	"  spgo-bpf merge spgo-out -o spgo-out       sum each day's files in place\n"
	"  find bucket -name '*.spgo' | spgo-bpf merge --inputs-from - --since 30d -o fleet\n"
	"  perf record -b -o - ./app | spgo-bpf merge - -o spgo-out\n"
	"\n"
	"Exit status: 0 success, 1 failure, 2 usage.\n";

static int take_output(void *output, int id, char *value)
{
	*(char **)output = value;
	return 0;
}

static int parse_request(int argc, char **argv, struct reading *reading, char **output)
{
	static const struct cli_option options[] = {
		{ "output", 'o', "DIR", "the directory to merge into; it may be an input" },
		{ 0 },
	};
	const struct option_group groups[] = {
		reading_input_options(reading),
		reading_selection_options(reading),
		{ "Output", options, take_output, (void *)output },
		reading_thread_options(reading),
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf merge",   usage,  examples, groups,
					   reading_take_input, reading };
	int outcome = options_parse(&line, argc, argv);

	if (outcome)
		return outcome;
	if (!reading->inputs)
		return log_error(-EINVAL, "merge needs an INPUT, as in spgo-bpf merge perf.data -o "
					  "spgo-out");
	if (!*output || !strcmp(*output, "-"))
		return log_error(-EINVAL, "merge writes a directory. Name it with -o DIR.");
	if (reading->filter.half_life_ns || filter_has_weights(&reading->filter))
		return log_error(
			-EINVAL,
			"merge keeps counts exact, and so neither ages nor weighs them. Give "
			"--half-life and weights to export, report or diff: merged files "
			"keep their days and labels.");
	return 0;
}

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

int command_merge(int argc, char **argv)
{
	__attribute__((cleanup(reading_deinit))) struct reading reading;
	char *output = NULL;
	struct merge_totals totals;

	reading_init(&reading);

	int outcome = parse_request(argc, argv, &reading, &output);

	if (outcome)
		return options_exit_status(outcome);

	const struct inputs inputs = reading_inputs(&reading);

	if (counts_merge(&inputs, output, &totals))
		return EXIT_FAILURE;
	log_info("%s holds %zu part%s of %zu build%s in %zu file%s", output, totals.parts,
		 plural(totals.parts), totals.builds, plural(totals.builds), totals.files,
		 plural(totals.files));
	return EXIT_SUCCESS;
}
