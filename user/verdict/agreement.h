/* Whether the halves of some counts agree well enough, and how many more samples that takes. */
#pragma once

#include "counts/sampling_error.h"

/* The error falls as samples to this power: more slowly than a root, as rare code keeps coming. */
#define ERROR_DECAY 0.47

struct agreement {
	uint64_t samples;
	bool addresses_only;
	double half_distance; /* see struct sampling_error */
	double error;
	double growth; /* how many times the samples would be enough; 1 or less if they are */
};

struct agreement agreement_measure(const struct counts *counts);

/* The `growth` of so many samples with that error. */
double agreement_growth(uint64_t samples, double error);

static inline bool agreement_is_enough(const struct agreement *agreement)
{
	return agreement->growth <= 1;
}
