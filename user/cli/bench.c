/* spgo-bpf bench: which of some commands takes less CPU time, and how sure that is. */
#include "bench/bench.h"

#include <signal.h>
#include <stdlib.h>

#include "base/cleanup.h"
#include "base/json.h"
#include "base/log.h"
#include "base/output_file.h"
#include "cli/commands.h"
#include "cli/options.h"

static const char usage[] =
	"Usage: spgo-bpf bench [OPTION...] 'COMMAND A' 'COMMAND B'...\n"
	"\n"
	"Says how much CPU time each shell command saves against the first, with a 95% interval.\n"
	"Each runs many times. They share one CPU in turns of 10 ms, so that all meet the same\n"
	"noise. If a first run shows that they must not overlap, as when one writes to a file,\n"
	"they run one after the other.\n";

static const char examples[] =
	"Examples:\n"
	"  spgo-bpf bench './app 2000' './app-pgo 2000'\n"
	"  spgo-bpf bench --duration 5m 'old/lua job.lua' 'new/lua job.lua'   for a noisy machine\n"
	"  spgo-bpf bench --json 'gzip -1 <data' 'gzip -6 <data' | jq .saved_percent\n";

static const struct option_row output_options[] = {
	{ "json", NULL, "write JSON, with the time of each round", set_flag },
	{ 0 },
};

static void show_progress(void *unused, const char *line)
{
	log_progress("%s", line);
}

/* A shell ends its loop or script only if the command died of the signal. */
static void die_if_interrupted(const GError *error)
{
	int number = bench_signal_of(error);

	if (!number)
		return;
	log_failure(error);
	signal(number, SIG_DFL);
	raise(number);
}

int command_bench(int argc, char **argv, GError **error)
{
	g_autoptr(GPtrArray) commands = owning_list_create();
	struct bench_plan plan = { .show_progress = show_progress };
	bool as_json = false;
	const struct option_group groups[] = {
		{ "Timing", bench_option_rows, &plan.options },
		{ "Output", output_options, &as_json },
		{ "", quiet_option },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf bench", usage,	  examples,
					   groups,	     append_text, &commands };
	json_auto_t *result = NULL;

	if (!options_parse(&line, argc, argv, error))
		return EXIT_SUCCESS;
	g_ptr_array_add(commands, NULL);
	plan.commands = (const char *const *)commands->pdata;
	if (!bench_run(&plan, &log_listener, &result, error)) {
		die_if_interrupted(*error);
		return EXIT_FAILURE;
	}

	g_autoptr(GString) shown =
		as_json ? json_write(result, JSON_FOR_OUTPUT) : bench_as_text(result);

	log_progress_clear();
	return output_write(NULL, shown, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}
