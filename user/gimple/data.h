/* Writing a .gcda file. */
#pragma once

#include "gimple/unit.h"

/*
 * For the compile that reads it. Samples miss what is rare, so nothing without counts may be taken
 * for cold. If a function does not fit its record after all, GCC does without and must not stop.
 */
#define DATA_USE_FLAGS                                                          \
	"-fprofile-correction -fprofile-partial-training -Wno-missing-profile " \
	"-Wno-coverage-mismatch"

/* GCC takes a count for hot by its ratio to `hottest`, which must be the same for every unit. */
GString *data_start(const struct notes *notes, uint32_t hottest);

/* `counters` has one for each counted arc, and `blocks` the count of each of the graph's blocks. */
void data_add_function(GString *data, const struct gimple_unit *unit, const struct graph *graph,
		       const int64_t *counters, const int64_t *blocks);

void data_finish(GString *data);
