/* Carrying an older build's counts over to the lines of today's source. */
#pragma once

#include "profile/outline.h"

/*
 * Moves the counts of `profile`, whose binary has the outline `old`, to the lines on which `new`
 * has their statements. It drops the counts of statements that are gone.
 *
 * An #ifdef for the architecture looks just like an edit. So between architectures, the counts of a
 * function stay in place if the outlines show that its source is the same.
 */
void carry_counts(struct profile *profile, const struct outline *old, const struct outline *new,
		  bool between_architectures);

/* The share of the counts in functions that `new` has. Every program has a main, so that is left
 * out. */
double carry_known_share(const struct profile *profile, const struct outline *new);
