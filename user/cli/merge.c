/* spgo-bpf merge: counts and perf.data files into one output directory. */
#include "cli/commands.h"
#include "cli/library_call.h"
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

int command_merge(int argc, char **argv)
{
	static const struct cli_option options[] = {
		{ "output", 'o', "DIR", "the directory to merge into; it may be an input" },
		{ 0 },
	};
	const struct option_group groups[] = {
		reading_input_options(NULL),
		reading_selection_options(NULL),
		/* Known only so that the refusal can say where they belong. */
		{ NULL, reading_weighing_options(NULL).options },
		{ "Output", options },
		reading_thread_options(NULL),
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf merge", usage, examples, groups };

	return library_run(&line, argc, argv, spgo_merge);
}
