/* Summing the probe profiles of several releases, whose functions may differ in control flow. */
#pragma once

#include "profile/profile.h"

/*
 * Adds the counts of each function whose checksum is the same in `sum`, or that `sum` lacks.
 * Another only makes its successor as hot as both together. `dropped`, a string set, gets the names
 * of functions that ran and end up without counts.
 */
void probe_sum_add(struct profile *sum, const struct profile *older, GHashTable *dropped);
