/* What recorders noted beside their counts, in status/RUN.json: all samples, and what was lost. */
#pragma once

#include <jansson.h>

#include "counts/counts.h"

/* Sums over some runs. */
struct run_totals {
	unsigned int runs;
	double samples;
	double attributed; /* samples in a binary */
	double void_walks; /* samples, wherever they fell, from which look-ahead got no branch */
	double elapsed_seconds;
	double cpu_seconds;
	json_t *lost; /* these two have the keys of the status, with numbers */
	json_t *elsewhere;
	json_t *by_build; /* from build id to samples */
	bool awaits_first_save;
};

/*
 * Sums the runs that `sums`, a list of struct counts, have parts of; or, if it is empty, those that
 * counted nothing. `stores` holds the struct store to look in. A status that is missing or damaged
 * is left out, since counts are often copied without it.
 */
struct run_totals *run_totals_read(const GPtrArray *stores, const GPtrArray *sums);
void run_totals_destroy(struct run_totals *totals);
DEFINE_AUTO_PTR(run_totals)

/* Whether `input` is the output directory of recorders that have counted nothing. */
bool runs_counted_nothing(const char *input);
