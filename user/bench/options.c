#include "base/quantity.h"
#include "bench/bench.h"

#define MOST_ROUNDS 100000

static bool set_rounds(const char *option, const char *text, void *rounds, GError **error)
{
	return parse_whole_number(option, text, 1, MOST_ROUNDS, rounds, error);
}

#define FIELD(member) offsetof(struct bench_options, member)

const struct option_row bench_option_rows[] = {
	{ "rounds", "N", "time each command N times (until the result is clear)", set_rounds,
	  FIELD(rounds) },
	{ "duration", "T", "end the timing within T (about 50s, but at least 6 rounds)",
	  parse_duration_ns, FIELD(duration_ns) },
	{ "whole-runs", NULL, "never let the commands overlap in time", set_flag,
	  FIELD(whole_runs) },
	{ "turns", NULL, "let them overlap, without checking that this is safe", set_flag,
	  FIELD(turns) },
	{ 0 },
};

bool bench_options_check(const struct bench_options *options, GError **error)
{
	return !options->whole_runs || !options->turns ||
	       fail_as(error, FAILURE_USAGE,
		       "--whole-runs and --turns are two methods. Choose one.");
}
