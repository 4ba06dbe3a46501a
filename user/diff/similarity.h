/* How alike two profiles are. A line's share is its count over the sum of its profile's lines. */
#pragma once

#include "profile/profile.h"

/* An out-of-line function, with all that is inlined into it. All figures are from 0 to 1. */
struct function_change {
	char *name;
	const struct instance *old; /* either may be NULL */
	const struct instance *new;
	double old_share;
	double new_share;
	double similarity; /* of its lines, as if it were the whole profile */
	double moved;	   /* these add up to 1 - the similarity of the profiles */
};

/* What the counts of each side are divided by. */
struct sums {
	double old;
	double new;
};

struct similarity {
	double overall;	   /* the sum, over all lines, of the smaller of its two shares */
	double as_llvm;	   /* the "profile similarity" of llvm-profdata overlap --sample */
	GArray *functions; /* struct function_change, of those with counts, the most moved first */
	struct sums sums;
	struct profile *folded[2]; /* what was compared, if that was by line; else NULL */
};

/* `by_line` ignores discriminators, for profiles whose compilers number them differently. */
struct similarity *similarity_create(const struct profile *old, const struct profile *new,
				     bool by_line);
void similarity_destroy(struct similarity *similarity);
DEFINE_AUTO_PTR(similarity)

/* Of all lines, inlined ones too. */
double sum_of_lines(const struct profile *profile);
