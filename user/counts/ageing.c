#include "counts/ageing.h"

#include <float.h>
#include <glib.h>
#include <math.h>

uint64_t ageing_step_start(uint64_t half_life_ns, int64_t unix_ns)
{
	static const uint64_t steps_ns[] = { NS_PER_DAY, 3600 * NS_PER_SECOND, 60 * NS_PER_SECOND,
					     NS_PER_SECOND, NS_PER_MS };

	for (size_t i = 0; unix_ns > 0 && i < G_N_ELEMENTS(steps_ns); i++) {
		if (steps_ns[i] <= half_life_ns)
			return unix_ns - unix_ns % steps_ns[i];
	}
	return 0;
}

/* exp2() rounds differently from one C library to the next, whereas IEEE 754 fixes sqrt(). */
double ageing_factor(uint64_t half_life_ns, int64_t unix_ns, int64_t newest_unix_ns)
{
	uint64_t age_ns = ageing_step_start(half_life_ns, newest_unix_ns) -
			  ageing_step_start(half_life_ns, unix_ns);
	double factor = 1, root = 0.5;

	if (!age_ns)
		return 1;

	uint64_t rest_ns = age_ns % half_life_ns;

	for (int bit = 0; bit < DBL_MANT_DIG; bit++) {
		root = sqrt(root);
		rest_ns *= 2;
		if (rest_ns >= half_life_ns) {
			rest_ns -= half_life_ns;
			factor *= root;
		}
	}
	return ldexp(factor, -(int)MIN(age_ns / half_life_ns, -DBL_MIN_EXP / 2));
}
