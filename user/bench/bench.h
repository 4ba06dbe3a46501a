/* Comparing shell commands by CPU time. docs/timing.md describes the method and the result. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/listener.h"
#include "base/option.h"

#define BENCH_MOST_COMMANDS 26

/* All zero gives the defaults. */
struct bench_options {
	uint64_t rounds;
	uint64_t duration_ns;
	bool whole_runs;
	bool turns;
};

/* --rounds, --duration, --whole-runs and --turns, for a struct bench_options. */
extern const struct option_row bench_option_rows[];

/* Fails with FAILURE_USAGE. bench_run() checks too; this is for callers with long work before. */
bool bench_options_check(const struct bench_options *options, GError **error);

struct bench_plan {
	/* For /bin/sh, and ending with NULL. The others are compared with the first. */
	const char *const *commands;
	/* One for each, as in the middle of a sentence: "the plain build". NULL gives A, B, ... */
	const char *const *names;
	struct bench_options options;

	/*
	 * Called before each turn or whole run of a command, while all processes of all commands
	 * are stopped or gone. May be NULL.
	 */
	bool (*prepare)(void *context, unsigned int command, GError **error);
	/* Gets a line on how far the timing is, before each round. May be NULL. */
	void (*show_progress)(void *context, const char *line);
	void *context;
};

/*
 * The result is what `bench --json` prints, and the caller releases it. The listener hears why
 * whole runs were chosen, and is warned of outputs that differ and of figures that mean little.
 *
 * SIGINT, SIGTERM and SIGHUP make it fail. However it returns, the commands' processes are gone,
 * and signal handlers and CPU affinity are as before. It waits for no child but its own.
 */
bool bench_run(const struct bench_plan *plan, const struct listener *listener, json_t **result,
	       GError **error);

#define BENCH_SIGNAL_DOMAIN g_quark_from_static_string("spgo-bpf-bench-signal")

/* The signal that made bench_run() fail, or 0. */
static inline int bench_signal_of(const GError *error)
{
	return error && error->domain == BENCH_SIGNAL_DOMAIN ? error->code : 0;
}

/* Lines with each command's time, and then the verdict. */
GString *bench_as_text(const json_t *result);

/* The verdict alone: a line for each command after the first, and one on the method. */
GString *bench_verdict_as_text(const json_t *result);
