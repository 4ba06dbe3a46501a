/* From instruction pointers, which measure time, to an estimate of how often code ran. */
#pragma once

#include "profile/flow.h"

/* The count of a block that has one sample for each of its instructions. */
#define ESTIMATE_UNIT 256

/* The samples of a binary must not add up to more than this. */
#define ESTIMATE_MAX_SAMPLES (UINT64_C(1) << 32)

/*
 * Appends to `estimate` a run for each basic block of one function, and a branch to its entry.
 * `ranges`, a GArray of struct span, is the function's code, the entry's range first.
 */
void estimate_function(struct code *code, const GArray *ranges, const struct flow *samples,
		       struct flow *estimate);
