/* Whether a recording makes a good profile. */
#pragma once

#include "correction/correction.h"
#include "verdict/runs.h"

/* Of `sums`, the hottest program, or the hottest binary if programs hardly ran. NULL if empty. */
const struct counts *verdict_subject(const GPtrArray *sums);

/* The object "verdict" of docs/checking.md. `subject` is NULL if nothing was counted. */
json_t *verdict_create(const struct counts *subject, struct correction correction,
		       const struct run_totals *totals);

/* Whether so many walks gave no branches that the counts cannot be enough. */
bool verdict_has_void_walks(const struct run_totals *totals);

/*
 * The verdict's line for a recorder's output directory, as of its last status. Only the hottest
 * builds are read, through the store's cache. The caller frees it.
 */
char *verdict_line_of_store(const char *root);
