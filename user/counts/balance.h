/* Weighing several binaries against each other, for one profile. */
#pragma once

#include "counts/weigh.h"

/*
 * A struct weighed for each struct counts, in an array that owns them. Their totals follow the CPU
 * time that they stand for, as aged. A single one is as counts_weigh() gives it. Those that have
 * faded away get no edges, and so do ip samples, with a message, if another has branch counts.
 */
GPtrArray *counts_balance(const GPtrArray *builds);
