/* spgo-bpf optimize: from a checkout to a measured gain. */
#include <stdlib.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/log.h"
#include "base/output_file.h"
#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/options.h"

#include "optimize/optimize.h"
#include "process/relay.h"
#include "toolchain/wrapper.h"

#define DEFAULT_TRAINING_NS (600 * NS_PER_SECOND)

static const char usage[] = "Usage: spgo-bpf optimize --build 'COMMAND' --train 'COMMAND' [--time "
			    "'COMMAND'] [OPTION...]\n"
			    "\n"
			    "Builds the program, records it until there are enough samples, "
			    "rebuilds it with the profile,\n"
			    "and times both builds. The commands are for the shell. Only the "
			    "recording has privilege.\n";

static const char examples[] =
	"Examples:\n"
	"  sudo spgo-bpf optimize --build 'make -j8' --train './app a.txt' --time './app b.txt'\n"
	"  sudo spgo-bpf optimize --build 'gcc -O2 app.c -o app' --train './app 1000' --json\n"
	"\n"
	"Exit status: 0 success, whatever the gain; 1 failure; 2 usage.\n";

#define FIELD(member) offsetof(struct optimize_options, member)

static const struct option_row command_options[] = {
	{ "build", "COMMAND", "builds the program with optimization", set_text, FIELD(build) },
	{ "train", "COMMAND", "runs it on a typical load, as often as it takes", set_text,
	  FIELD(training.command) },
	{ "time", "COMMAND", "runs it on the load to time (the training command)", set_text,
	  FIELD(time) },
	{ 0 },
};

static const struct option_row recording_options[] = {
	{ "output", "DIR", "where counts and profiles go (spgo-out)", set_text,
	  FIELD(training.directory), 'o' },
	{ "max-training", "T", "go on with the samples that there are after T (10m)",
	  parse_duration_ns, FIELD(training.limit_ns) },
	{ 0 },
};

static bool refuse_operand(const char *option, const char *text, void *unused, GError **error)
{
	return fail_with(error,
			 "'%s' belongs to no option. Put each command in quotes, as in --build "
			 "'make -j8'.",
			 text);
}

static bool optimize(struct optimize_options *options, bool as_json, GError **error)
{
	json_auto_t *result = NULL;

	if (!options->build || !options->training.command)
		return fail_as(error, FAILURE_USAGE,
			       "optimize needs --%s, as in spgo-bpf optimize --build make --train "
			       "'./app input'",
			       options->build ? "train" : "build");
	options->training.is_quiet = log_is_quiet();
	if (!bench_options_check(&options->bench, error) ||
	    !optimize_run(options, &log_listener, &result, error))
		return false;

	g_autoptr(GString) text =
		as_json ? json_write(result, JSON_FOR_OUTPUT) : optimize_as_text(result);

	return output_write(NULL, text, error);
}

int command_optimize(int argc, char **argv, GError **error)
{
	static const struct option_row json_option[] = {
		{ "json", NULL, "print the result as JSON", set_flag },
		{ 0 },
	};
	struct optimize_options options = { .training = { .directory = "spgo-out",
							  .limit_ns = DEFAULT_TRAINING_NS } };
	bool as_json = false;
	const struct option_group groups[] = {
		{ "Commands", command_options, &options },
		{ "", lto_option, &options.adds_lto },
		{ "Recording", recording_options, &options },
		{ "Timing", bench_option_rows, &options.bench },
		{ "Output", json_option, &as_json },
		{ "", quiet_option },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf optimize", usage, examples, groups,
					   refuse_operand };

	if (!options_parse(&line, argc, argv, error) || optimize(&options, as_json, error) ||
	    !relay_caught())
		return EXIT_SUCCESS;
	log_failure(*error);
	g_clear_error(error);
	return relay_exit_like(W_EXITCODE(0, relay_caught()));
}
