/*
 * Multiplying a series of counts by fractions. Each product's fraction is carried to the next.
 * Rounding them on their own would, at a factor of 1.5, make every count of 1 a third too large,
 * and with them the sums over lukewarm code.
 */
#pragma once

#include <math.h>
#include <stdint.h>

/* A number with FRACTION_BITS binary places. */
typedef unsigned __int128 fixed_point;

#define FRACTION_BITS 64

/* What to start a series with, so that it rounds to the nearest. */
#define FIXED_HALF ((fixed_point)1 << (FRACTION_BITS - 1))

static inline fixed_point fixed_from_double(double number)
{
	return (fixed_point)ldexp(number, FRACTION_BITS);
}

static inline uint64_t take_whole_part(fixed_point *number)
{
	uint64_t whole = (uint64_t)(*number >> FRACTION_BITS);

	*number -= (fixed_point)whole << FRACTION_BITS;
	return whole;
}
