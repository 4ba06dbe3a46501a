/* spgo-bpf record: count branches, and keep profiles current. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/perf_spelling.h"
#include "cli/service_options.h"
#include "cli/target_options.h"
#include "record/recorder.h"

#define ATTACHED_OVERHEAD_PERCENT 1
#define LAUNCHED_OVERHEAD_PERCENT 10
#define HIGHEST_FREQUENCY_HZ 100000
#define SHORTEST_PERIOD 17 /* AMD's BRS needs more than its depth */
#define LONGEST_PERIOD (1ULL << 40)
#define LONGEST_WALK_US 10000

static const char usage[] =
	"Usage: spgo-bpf [record] TARGET [OPTION...] [-- COMMAND...]\n"
	"       spgo-bpf [record] [OPTION...] -- COMMAND...\n"
	"       spgo-bpf export|merge|report|diff|doctor ...      (see spgo-bpf help COMMAND)\n"
	"       spgo-bpf create_gcov|create_llvm_prof|llvm-profgen FLAG...\n"
	"\n"
	"Count a program's branches in the kernel, and keep a profile for its compiler current.\n"
	"Threads, children and shared libraries are included. Ctrl-C ends the recording.\n"
	"Beside another target, a COMMAND only sets the duration.\n";

static const char examples[] = "Examples:\n"
			       "  sudo spgo-bpf --pid $(pidof lua) --duration 5m\n"
			       "  sudo spgo-bpf --unit nginx\n"
			       "  sudo spgo-bpf -- ./lua script.lua\n";

enum {
	OPTION_SOURCE = OPTION_LONG_ONLY,
	OPTION_DEPTH,
	OPTION_WALK_TIME,
	OPTION_MAX_OVERHEAD,
	OPTION_FORMAT,
	OPTION_GCC_VERSION,
	OPTION_DEBUG_FILE,
	OPTION_DEBUG_DIR,
	OPTION_LABEL,
	OPTION_USER,
	OPTION_TABLE_SLOTS,
};

static const struct cli_option sampling_options[] = {
	{ "source", OPTION_SOURCE, "SOURCE", "auto, lbr, lookahead or ip (auto)" },
	{ "depth", OPTION_DEPTH, "N", "branches that each look-ahead walk counts, at most (256)" },
	{ "walk-time", OPTION_WALK_TIME, "US",
	  "microseconds after which a walk is cut short (100)" },
	{ "max-overhead", OPTION_MAX_OVERHEAD, "PCT",
	  "the budget that sets the rate (1; for a COMMAND, 10)" },
	{ "frequency", 'F', "HZ", "a fixed rate, in samples per second of CPU time" },
	{ "freq", 'F', "HZ" },
	{ "count", 'c', "PERIOD", "a fixed rate, in hardware events per sample" },
	{ "event", 'e', "EVENT", "the hardware event, as in perf; replaces look-ahead's timer" },
	{ "branch-any", 'b', NULL, "insist on branch hardware" },
	{ "branch-filter", 'j', "F", "the same, if F is any,u" },
	{ "table-slots", OPTION_TABLE_SLOTS, "N", "kernel table entries per CPU, a power of two" },
	{ 0 },
};

static const struct cli_option output_options[] = {
	{ "output", 'o', "DIR", "where counts and profiles go (spgo-out); a second run adds" },
	{ "format", OPTION_FORMAT, "FORMAT",
	  "llvm, llvm-text, gcc, bolt, pprof or counts (as the compiler reads)" },
	{ "gcc-version", OPTION_GCC_VERSION, "N",
	  "the GCC that will read the profile (the one that built it)" },
	{ "debug-file", OPTION_DEBUG_FILE, "FILE", "a separate debug file; may be repeated" },
	{ "debug-dir", OPTION_DEBUG_DIR, "DIR",
	  "a directory to search for debug files; may be repeated" },
	{ "label", OPTION_LABEL, "KEY=VALUE", "stored with the counts" },
	{ "user", OPTION_USER, "NAME", "who owns the output and runs COMMAND (whoever ran sudo)" },
	{ "quiet", 'q', NULL, "show only warnings and errors" },
	{ 0 },
};

static int take_operand(void *context, char *text)
{
	struct record_options *options = context;
	const char *command = command_nearest(text);

	if (options->pids->len)
		return parse_pids(text, options->pids);
	if (command && strcmp(command, text) != 0)
		return log_error(-EINVAL, "there is no command '%s'. Did you mean %s?", text,
				 command);
	if (command)
		return log_error(-EINVAL, "the command comes first: spgo-bpf %s OPTION...", text);
	return log_error(
		-EINVAL,
		"'%s' is neither a command of ours nor an option. Put -- before a command to "
		"run, and --pid before a pid.",
		text);
}

static int take_table_slots(struct record_options *options, const char *text)
{
	uint64_t slots;
	int error =
		parse_whole_number("--table-slots", text, TABLE_MIN_SLOTS, TABLE_MAX_SLOTS, &slots);

	if (error)
		return error;
	if (slots & (slots - 1))
		return log_error(-EINVAL, "--table-slots %s is not a power of two. Try %u.", text,
				 1U << g_bit_storage(slots));
	options->table_slots = slots;
	return 0;
}

static int take_walk_limit(struct walk_limits *limits, int option, const char *text)
{
	uint64_t number = 0;
	int error = option == OPTION_DEPTH
			    ? parse_whole_number("--depth", text, 1, WALK_MAX_BRANCHES, &number)
			    : parse_whole_number("--walk-time", text, 1, LONGEST_WALK_US, &number);

	if (option == OPTION_DEPTH)
		limits->depth = number;
	else
		limits->time_ns = number * NS_PER_US;
	return error;
}

static int take_period(struct record_options *options, const char *name, const char *text)
{
	uint64_t earlier = options->period;
	int error =
		parse_whole_number(name, text, SHORTEST_PERIOD, LONGEST_PERIOD, &options->period);

	if (!error && earlier && earlier != options->period)
		return log_error(-EINVAL, "-c and period= give two different periods. Keep one.");
	return error;
}

static int take_event(struct record_options *options, char *event)
{
	int error = 0;

	for (char *period; !error && (period = cut_period_term(event)); g_free(period))
		error = take_period(options, "period=", period);
	g_ptr_array_add(options->events, event);
	return error;
}

/* The options that perf record has too. */
static int take_perf_option(struct record_options *options, int option, char *value)
{
	switch (option) {
	case 'o':
		options->directory = value;
		return 0;
	case 'F':
		return parse_number("-F", value, "Hz", 1, HIGHEST_FREQUENCY_HZ,
				    &options->frequency_hz);
	case 'c':
		return take_period(options, "-c", value);
	case 'e':
		return take_event(options, value);
	case 'j':
		options->wants_branch_records = true;
		return check_branch_filter(value);
	case 'b':
		options->wants_branch_records = true;
		return 0;
	default:
		log_set_quiet(true);
		return 0;
	}
}

static int take_option(void *context, int option, char *value)
{
	struct record_options *options = context;

	switch (option) {
	case OPTION_SOURCE:
		return parse_source(value, &options->source);
	case OPTION_DEPTH:
	case OPTION_WALK_TIME:
		return take_walk_limit(&options->walk, option, value);
	case OPTION_MAX_OVERHEAD:
		return parse_number("--max-overhead", value, "%", 0.01, 100,
				    &options->max_overhead);
	case OPTION_DEBUG_FILE:
		return parse_debug_file(value, options->export.debug.files);
	case OPTION_DEBUG_DIR:
		return parse_debug_directory(value, options->export.debug.directories);
	case OPTION_FORMAT:
		return format_parse(value, &options->export.format);
	case OPTION_GCC_VERSION:
		return parse_gcc_version(value, &options->export.gcc_version);
	case OPTION_LABEL:
		return parse_label(value, options->labels);
	case OPTION_USER:
		options->user = value;
		return 0;
	case OPTION_TABLE_SLOTS:
		return take_table_slots(options, value);
	default:
		return take_perf_option(options, option, value);
	}
}

static int check_combination(const struct record_options *options)
{
	if (options->export.gcc_version && options->export.format != FORMAT_AUTO &&
	    options->export.format != FORMAT_GCC)
		return log_error(-EINVAL, "--gcc-version does not apply to --format %s. Drop one.",
				 format_name(options->export.format));
	if ((options->walk.depth || options->walk.time_ns) && options->source != SOURCE_AUTO &&
	    options->source != SOURCE_LOOKAHEAD)
		return log_error(-EINVAL,
				 "--depth and --walk-time are for look-ahead, not for --source %s. "
				 "Leave them out.",
				 source_name(options->source));
	if (options->period && options->frequency_hz)
		return log_error(-EINVAL, "-c and -F both set the rate. Keep one.");
	if (options->wants_branch_records && options->source && options->source != SOURCE_LBR)
		return log_error(
			-EINVAL,
			"-b is for branch hardware, which --source %s does not use. Leave one out.",
			source_name(options->source));
	if (record_wants_counter(options) && options->source == SOURCE_IP)
		return log_error(-EINVAL, "-c and -e are for hardware events, which --source ip "
					  "does not use. Use -F HZ for a fixed rate.");
	return 0;
}

/* Returns 1 if there is nothing more to do. */
static int parse_arguments(struct record_options *options, int argc, char **argv)
{
	const struct option_group groups[] = {
		target_option_group(options),
		{ "Sampling", sampling_options, take_option, options },
		service_option_group(&options->service),
		{ "Output", output_options, take_option, options },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf",	 usage,	  examples,	    groups,
					   take_operand, options, &options->command };
	int outcome = options_parse(&line, argc, argv);

	if (outcome)
		return outcome;
	if (!options->max_overhead)
		options->max_overhead = record_attaches(options) ? ATTACHED_OVERHEAD_PERCENT
								 : LAUNCHED_OVERHEAD_PERCENT;
	options->max_overhead /= 100;
	return target_options_check(options) ?: check_combination(options);
}

int command_record(int argc, char **argv)
{
	g_autoptr(GArray) pids = g_array_new(false, false, sizeof(pid_t));
	g_autoptr(GPtrArray) events = g_ptr_array_new();
	g_autoptr(GTree) labels = labels_create();
	g_autoptr(GPtrArray) debug_files = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) debug_directories = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) include = g_ptr_array_new();
	g_autoptr(GPtrArray) exclude = g_ptr_array_new();
	struct record_options options = {
		.export.debug = { debug_files, debug_directories },
		.pids = pids,
		.include = include,
		.exclude = exclude,
		.events = events,
		.labels = labels,
		.directory = "spgo-out",
	};
	int outcome = parse_arguments(&options, argc, argv);

	return outcome ? options_exit_status(outcome) : record(&options);
}
