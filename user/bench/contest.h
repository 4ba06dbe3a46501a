/* The commands that are compared, and what is known of them so far. */
#pragma once

#include "bench/bench.h"
#include "bench/run.h"
#include "bench/saving.h"

/* Below this, starting the shell and the program is a large part of the time. */
#define TRIVIAL_CPU_SECONDS 0.01

struct contestant {
	const char *command;
	char *name;
	struct outcome first; /* of its first run */
	struct outcome last;
	bool output_varies;
	bool had_leftovers;
	bool mostly_waits;
	GArray *seconds; /* of each round */
	double total_seconds;
	struct ratios ratios; /* against the first contestant */
};

struct contest {
	const struct bench_plan *plan;
	const struct listener *listener;
	struct contestant *contestants;
	unsigned int count;
	unsigned int rounds;
	bool is_in_turns;
	char *why_whole_runs; /* NULL if they were asked for */
	GRand *random;
	unsigned int order[BENCH_MOST_COMMANDS]; /* of the last round of whole runs */
	uint64_t start_ns;
	bool is_out_of_time;
};

static inline struct saving contest_saving(const struct contest *contest, unsigned int index)
{
	return saving_estimate(&contest->contestants[index].ratios, contest->count - 1);
}

/* False before the first round. */
static inline bool contestant_is_trivial(const struct contestant *contestant)
{
	return contestant->total_seconds < TRIVIAL_CPU_SECONDS * contestant->seconds->len;
}

/* Runs a command alone and untimed, to warm the caches and see whether it can take turns. */
bool contest_try_out(struct contest *contest, unsigned int index, GError **error);

/* Times each command once. If they turn out not to bear turns, it drops all rounds instead. */
bool contest_play_round(struct contest *contest, GError **error);

/* Once this has been called, the two above fail soon. It is a signal handler; 0 undoes it. */
void contest_interrupt(int signal);
bool contest_check_uninterrupted(GError **error);

/* What the user should know beside the figures, and the figures. See result.c. */
void contest_warn(const struct contest *contest);
json_t *contest_result(const struct contest *contest);
