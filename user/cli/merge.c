/* spgo-bpf merge: counts and perf.data files into one output directory. */
#include "input/merge.h"

#include <stdlib.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/options.h"

static const char usage[] =
	"Usage: spgo-bpf merge INPUT... -o DIR [OPTION...]\n"
	"\n"
	"Adds counts and the copies of their binaries to DIR, and sums the counts into few files.\n"
	"INPUT is an output directory, any tree of .spgo files, one such file, a perf.data file,\n"
	"or - for standard input.\n"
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

int command_merge(int argc, char **argv, GError **error)
{
	static const struct option_row output_option[] = {
		{ "output", "DIR", "the directory to merge into; it may be an input", set_text,
		  .letter = 'o' },
		{ 0 },
	};
	__attribute__((cleanup(input_options_deinit))) struct input_options input;
	const char *directory = NULL;
	const struct option_group groups[] = {
		{ "Inputs", input_list_options, &input },
		{ "Selection", input_selection_options, &input },
		/* Known only so that the refusal can say where they belong. */
		{ NULL, input_weighing_options, &input },
		{ "Output", output_option, &directory },
		{ "Other", input_thread_options, &input },
		{ "", quiet_option },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf merge", usage,	  examples,
					   groups,	     append_text, &input.names };

	input_options_init(&input);
	if (options_parse(&line, argc, argv, error))
		merge_run(&input, directory, &log_listener, error);
	return EXIT_SUCCESS;
}
