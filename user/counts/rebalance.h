/* Correcting the timer's bias towards slow code. docs/lookahead.md explains the method. */
#pragma once

#include "counts/weigh.h"

/* Changes the counts, but not their sum, of edges that a timer sampled. Leaves others alone. */
void weighed_rebalance(struct weighed *weighed);
