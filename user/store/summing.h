/* Reading chosen files into one sum. Failures set `*problem` (problem.h) and its `*culprit`. */
#pragma once

#include "store/catalog.h"

struct summing {
	unsigned int threads;  /* the sum does not depend on it */
	uint64_t half_life_ns; /* 0 for no ageing */
	const char **culprit;
	char **problem;
};

/* Adds the entries to `sum` as they are. It is of no use after a failure. */
int summing_add_exactly(const struct summing *summing, struct catalog_entry *const *entries,
			size_t count, struct counts *sum);

/*
 * Adds the chosen ones of a build's entries, by their weight and their age within the build, and
 * verifies the others.
 */
int summing_add_weighed(const struct summing *summing, const GPtrArray *entries,
			struct counts *sum);
