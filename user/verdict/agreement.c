#include "verdict/agreement.h"

#include <math.h>

double agreement_growth(uint64_t samples, double error)
{
	double growth = MIN_SAMPLES / (double)MAX(samples, 1);

	if (samples < MIN_SAMPLES_TO_PROJECT)
		return growth;
	return fmax(growth, pow(error / TARGET_ERROR, 1 / ERROR_DECAY));
}

struct agreement agreement_measure(const struct counts *counts)
{
	struct sampling_error error = sampling_error_measure(counts);

	return (struct agreement){ error.samples, error.addresses_only, error.half_distance,
				   error.share, agreement_growth(error.samples, error.share) };
}
