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
/* The error falls as samples to this power: more slowly than a root, as rare code keeps coming. */
#define ERROR_DECAY 0.47

struct agreement {
	uint64_t samples;
	bool addresses_only;
	double half_distance; /* the share of one half's counts that the other has elsewhere */
	double error;	      /* the same, as expected between their profile and the true one */
	double growth; /* how many times the samples would be enough; 1 or less if they are */
};

/* docs/architecture.md gives the method. */
struct agreement agreement_measure(const struct counts *counts);

static inline bool agreement_is_enough(const struct agreement *agreement)
{
	return agreement->growth <= 1;
}
