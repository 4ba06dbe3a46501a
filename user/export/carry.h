/* Carrying an older build's counts over to the lines of today's source. */
#pragma once

#include "profile/outline.h"

/*
 * Moves the counts of `profile`, whose binary has the outline `old`, to the lines on which `new`
 * has their statements. It drops the counts of statements that are gone, and returns the share of
 * all counts that `new` has a place for.
 */
double carry_counts(struct profile *profile, const struct outline *old, const struct outline *new);
