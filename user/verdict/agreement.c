#include "verdict/agreement.h"

#include <math.h>

struct agreement agreement_measure(const struct counts *counts)
{
	struct sampling_error error = sampling_error_measure(counts);
	double growth = MIN_SAMPLES / (double)MAX(error.samples, 1);

	if (error.samples >= MIN_SAMPLES_TO_PROJECT)
		growth = fmax(growth, pow(error.share / TARGET_ERROR, 1 / ERROR_DECAY));
	return (struct agreement){ error.samples, error.addresses_only, error.half_distance,
				   error.share, growth };
}
