/* spgo-bpf export: stored counts to a profile. */
#include "cli/commands.h"
#include "cli/library_call.h"
#include "cli/reading.h"
#include "export/manifest.h"

enum {
	OPTION_FORMAT = OPTION_LONG_ONLY,
	OPTION_GCC_VERSION,
	OPTION_SYMBOL_LIST,
	OPTION_MANIFEST,
	OPTION_NO_MANIFEST,
	OPTION_PROGRAM,
	OPTION_SKIP_MISSING,
};

static const struct cli_option build_options[] = {
	{ "program", OPTION_PROGRAM, "NAME",
	  "all builds of this program or library; may be repeated" },
	{ "skip-missing", OPTION_SKIP_MISSING, NULL,
	  "leave out those whose file or debug info is not found" },
	{ 0 },
};

static const struct cli_option output_options[] = {
	{ "output", 'o', "FILE", "where to write (standard output)" },
	{ "format", OPTION_FORMAT, "FORMAT",
	  "llvm, llvm-text, gcc, bolt, pprof or counts (as the compiler reads)" },
	{ "gcc-version", OPTION_GCC_VERSION, "N",
	  "the GCC that will read the profile (the one that built it)" },
	{ "symbol-list", OPTION_SYMBOL_LIST, NULL,
	  "name the functions that never ran, which clang takes for cold" },
	{ "manifest", OPTION_MANIFEST, "FILE",
	  "where to describe the profile (beside it, as *" MANIFEST_SUFFIX ")" },
	{ "no-manifest", OPTION_NO_MANIFEST, NULL, "write none" },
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
	"  spgo-bpf export fleet --program app --since 30d --half-life 7d -o app.prof\n"
	"\n"
	"Exit status: 0 success, 1 failure, 2 usage.\n";

int command_export(int argc, char **argv)
{
	const struct option_group groups[] = {
		reading_input_options(NULL),	reading_selection_options(NULL),
		reading_weighing_options(NULL), reading_correction_options(NULL),
		reading_binary_options(NULL),	{ "Releases", build_options },
		{ "Output", output_options },	{ 0 },
	};
	const struct command_line line = { "spgo-bpf export", usage, examples, groups };

	return library_run(&line, argc, argv, spgo_write);
}
