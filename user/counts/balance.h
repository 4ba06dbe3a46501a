/* Weighing several binaries against each other, for one profile. */
#pragma once

#include "counts/weigh.h"

/*
 * Scales `all`, a struct weighted_edges for each struct counts of `builds`, so that their totals
 * follow the CPU time that they stand for, as aged, but for those with few samples if the user gave
 * no weights. A single one stays as it is. Those that have faded away lose their edges. So do, with
 * a message, those of the kind that weigh_prefers_addresses() does not choose.
 */
void counts_balance(const GPtrArray *builds, const GPtrArray *all, bool has_weights,
		    const struct listener *listener);
