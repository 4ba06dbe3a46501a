/* How much of a profile a compiler would still put on the statements that it was counted for. */
#pragma once

#include <jansson.h>

#include "profile/outline.h"

/* A mere change of flags costs a few percent. */
#define MATCH_OF_FRESH_PROFILE 0.9
#define MATCH_OF_USEFUL_PROFILE 0.7
#define FUNCTIONS_OF_SAME_PROGRAM 0.5
/* With more of the counts unchecked, the match is only an upper bound. */
#define MAX_UNKNOWN_SHARE 0.1
#define PARTIAL_MATCH_REMEDY "Give diff each of the program's own libraries with --binary."
#define MATCH_REMEDY                                                                               \
	"That takes the manifest that `export` writes beside a profile, or the counts, and debug " \
	"info with columns."

/* What the counts that fit are, in a sentence. */
#define MATCHED_PROBES "in functions whose control flow is unchanged"

/* Shares are of the profile's line counts, less those of other binaries, from 0 to 1. */
struct stale_function {
	char *name;
	bool is_missing; /* otherwise lines have moved or are gone, or its checksum differs */
	double share;	 /* that no longer fits, with what is inlined there */
};

struct match {
	double functions; /* in functions that the binary has */
	double lines; /* on lines that are still in their place, as are the calls that lead there */
	double unknown;	  /* the part of `lines` that could not be checked */
	double elsewhere; /* of all counts, those in binaries that were not given */
	GArray *stale;	  /* struct stale_function, the largest share first */
};

/*
 * `shapes` is the manifest's list of that name, or NULL. `outline` is of the new binaries, and
 * `paths` names them.
 */
struct match *match_create(const struct profile *profile, const json_t *shapes,
			   const struct outline *outline, const GPtrArray *paths);
void match_destroy(struct match *match);
DEFINE_AUTO_PTR(match)
