/* Reading chosen files into one sum.  */
#pragma once

#include "store/catalog.h"

struct summing {
	unsigned int threads;  /* the sum does not depend on it */
	uint64_t half_life_ns; /* 0 for no ageing */
};

/* Adds the entries to `sum` as they are. It is of no use after a failure. */
bool summing_add_exactly(const struct summing *summing, struct catalog_entry *const *entries,
			 size_t count, struct counts *sum, GError **error);

/*
 * Adds the chosen ones of a build's entries, by their weight and their age within the build, and
 * verifies the others.
 */
bool summing_add_weighed(const struct summing *summing, const GPtrArray *entries,
			 struct counts *sum, GError **error);
