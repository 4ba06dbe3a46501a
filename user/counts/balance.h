/* Weighing several binaries against each other, for one profile. */
#pragma once

#include "counts/weigh.h"

/*
 * Scales `all`, a struct weighted_edges for each struct counts of `builds`, so that their totals
 * follow the CPU time that they stand for, as aged. A single one stays as it is. Those that have
 * faded away lose their edges, and so do ip samples, with a message, if another has branch counts.
 */
void counts_balance(const GPtrArray *builds, const GPtrArray *all, const struct listener *listener);
