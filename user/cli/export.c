/* spgo-bpf export: stored counts to a profile. */
#include <stdlib.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "export/request.h"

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

int command_export(int argc, char **argv, GError **error)
{
	static const struct option_row output_option[] = {
		{ "output", "FILE", "where to write (standard output)", set_text, .letter = 'o' },
		{ 0 },
	};
	__attribute__((cleanup(export_request_deinit))) struct export_request request;
	auto_ptr(input) input = NULL;
	const char *output = NULL;
	const struct option_group groups[] = {
		EXPORT_INPUT_GROUPS(&request),
		{ "Output", output_option, &output },
		EXPORT_OUTPUT_GROUPS(&request),
		{ "", quiet_option },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf export", usage,
					   examples,	      groups,
					   append_text,	      &request.input.names };

	export_request_init(&request);
	if (options_parse(&line, argc, argv, error))
		export_request_run(&request, output, &log_listener, &input, error);
	return EXIT_SUCCESS;
}
