/*
 * Functions with identical code that the linker folded into one. The debug info describes only one
 * of them, and nothing in the counts tells them apart.
 */
#pragma once

#include "profile/roster.h"

/*
 * The names by which `reader` looks up the other functions at the address of this one, or NULL if
 * there are none. The caller frees the array.
 */
GPtrArray *folding_twins(const struct symbols *symbols, const struct function *function,
			 struct compiler reader);

/* Shares the counts of each such function equally with its twins. */
void folding_share_counts(struct profile *profile, struct roster *roster);
