/* Attributing runs and branches to pseudo-probes, as llvm-profgen does. */
#pragma once

#include "profile/roster.h"

/*
 * Fills in `profile` for the roster's program. `cold` holds runs over all code whose probes are to
 * be listed even if they were not reached, and may get more.
 */
void probe_counts_add(struct profile *profile, struct roster *roster, const struct flow *flow,
		      GArray *cold);
