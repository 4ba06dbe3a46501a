/* How far counts are from those of an endless recording, judged by their two halves. */
#pragma once

#include "counts/counts.h"

/*
 * Counts are enough once no more than this share of them is expected to be misplaced, since a
 * smaller error gains little or nothing (docs/results.md)...
 */
#define TARGET_ERROR 0.05
/* ...and luck is unlikely: two phases of a program agree well by chance in fewer samples. */
#define MIN_SAMPLES 1000
/* The halves of fewer say nothing about how many are needed. */
#define MIN_SAMPLES_TO_PROJECT 100

struct sampling_error {
	uint64_t samples;
	bool addresses_only;
	double half_distance; /* the share of one half's counts that the other has elsewhere */
	double share;	      /* the same, as expected between their profile and the true one */
};

/* docs/architecture.md gives the method. */
struct sampling_error sampling_error_measure(const struct counts *counts);
