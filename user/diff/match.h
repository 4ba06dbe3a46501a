/* How much of a profile still fits the source that a binary was built from. */
#pragma once

#include "diff/outline.h"
#include "profile/profile.h"

/* All shares are of the sum of the profile's line counts, from 0 to 1. */
struct stale_function {
	char *name;
	bool is_missing; /* otherwise lines have moved, or are gone */
	double share;	 /* that no longer fits */
};

struct match {
	double functions; /* in functions that the binary has */
	double lines;	  /* on lines that are also still in their place */
	GArray *stale;	  /* struct stale_function, the largest share first */
};

/* `for_gcc` is what the outline was read with. */
struct match *match_create(const struct profile *profile, const struct outline *outline,
			   bool for_gcc);
void match_destroy(struct match *match);
DEFINE_AUTO_PTR(match)
