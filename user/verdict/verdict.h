/* Whether a recording makes a good profile. */
#pragma once

#include "correction/correction.h"
#include "verdict/runs.h"
#include "verdict/standing.h"

/* A program is judged before a hotter library if it has this much of the library's samples. */
#define PROGRAM_PREFERENCE 0.1

static inline double verdict_heat(double samples, bool is_program)
{
	return is_program ? samples / PROGRAM_PREFERENCE : samples;
}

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
 * builds are read, through the store's cache. It is about the program of `build_id`, or the hottest
 * if that is NULL. The caller frees it.
 */
char *verdict_line_of_store(const char *root, const char *build_id);

/*
 * The verdict on all that a store has of one build, as if that had the link. It reads no binary,
 * and so knows nothing of debug info. NULL if the build has no counts there.
 */
json_t *verdict_of_stored_build(const struct store *store, const char *build_id);
