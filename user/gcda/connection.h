/* GCC ignores the counts of a function that was never entered, as when samples saw only its loop.
 */
#pragma once

#include <stdbool.h>

#include "gcda/circulation.h"

/*
 * Adds `amount` of flow from `entry` to `exit` through each node that is wanted or has flow, if
 * none reaches it from there yet.
 */
void connect_flow(GArray *pipes, uint32_t nodes, uint32_t entry, uint32_t exit, const bool *wanted,
		  int64_t amount);
