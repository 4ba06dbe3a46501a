/*
 * The --keep and --max-size of all recorders that run in a store. Each writes its own
 * into its run's file in STORE_RUNS, so that none deletes what another would keep.
 */
#pragma once

#include <stdint.h>

#include "store/store.h"

struct retention_limits {
	uint64_t keep_ns;     /* 0 is for ever */
	uint64_t max_bytes;   /* 0 is no limit */
	const char *run_name; /* whose they are, or NULL */
};

static inline bool limits_are_set(const struct retention_limits *limits)
{
	return limits->keep_ns || limits->max_bytes;
}

/* False if the run is not noted or the disk is full. Until it works, the others delete nothing. */
bool limits_announce(const struct store *store, const struct retention_limits *limits);

/* An array of struct retention_limits: `own`, and then those of the other recorders. */
GArray *limits_in_force(const struct store *store, const struct retention_limits *own);

/* Whether every recorder in that array has a limit, without which nothing at all may go. */
bool limits_are_all_set(const GArray *all);
