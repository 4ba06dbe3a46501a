/*
 * log() and exp() round differently from one C library or CPU to the next. These use only what
 * IEEE 754 fixes, and are good to about 12 digits.
 */
#pragma once

#include <math.h>

/* Of a positive, finite number. */
static inline double portable_log(double number)
{
	int exponent;
	double ratio = frexp(number, &exponent) * M_SQRT2;
	double z = (ratio - 1) / (ratio + 1), square = z * z, series = 0;

	/* log(ratio) = 2 artanh(z) */
#pragma GCC unroll 8
	for (int power = 15; power > 0; power -= 2)
		series = series * square + 2.0 / power;
	return series * z + (exponent - 0.5) * M_LN2;
}

/* Of a number between -700 and 700. */
static inline double portable_exp(double number)
{
	int exponent = (int)(number * M_LOG2E + (number < 0 ? -0.5 : 0.5));
	double rest = number - exponent * M_LN2, series = 1;

#pragma GCC unroll 10
	for (int power = 10; power > 0; power--)
		series = 1 + series * (rest * (1.0 / power));
	return ldexp(series, exponent);
}
