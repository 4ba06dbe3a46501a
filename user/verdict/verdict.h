/* Whether a recording makes a good profile. */
#pragma once

#include "correction/correction.h"
#include "verdict/runs.h"
#include "verdict/standing.h"

/* A program is judged before a hotter library if it has this much of the library's samples. */
#define PROGRAM_PREFERENCE 0.1
/* Of `sums`, the hottest program, or the hottest binary if programs hardly ran. NULL if empty. */
const struct counts *verdict_subject(const GPtrArray *sums);

/* As run_totals_read(), but without the runs of the program's other builds. */
struct run_totals *verdict_read_totals(const GPtrArray *stores, const GPtrArray *sums,
				       const struct standing *standing);

/* The object "verdict" of docs/checking.md. */
json_t *verdict_of_standing(const struct standing *standing, struct correction correction,
			    const struct run_totals *totals);

/* Likewise, of one build's samples alone. `subject` is NULL if nothing was counted. */
json_t *verdict_create(const struct counts *subject, struct correction correction,
		       const struct run_totals *totals);

/* Whether so many walks gave no branches that the counts cannot be enough. */
bool verdict_has_void_walks(const struct run_totals *totals);

/*
 * The verdict's line for a recorder's output directory, as of its last status. Only the hottest
 * builds are read, through the store's cache. The caller frees it.
 */
char *verdict_line_of_store(const char *root);
