/*
 * IEEE 754 double precision in integer arithmetic, as BPF has no other. Numbers are passed as their
 * encodings, and must be zero or normal. An inexact result is rounded toward zero, or away from it
 * if `outward` is 1. A result that is neither zero nor normal is DOUBLE_FAILED.
 */
#pragma once

#include "bpf/floating.h"
#include "value.h"

#define DOUBLE_SIGN (1ULL << 63)
#define DOUBLE_FRACTION_BITS 52
#define DOUBLE_SMALLEST_NORMAL (1ULL << DOUBLE_FRACTION_BITS)
#define DOUBLE_BIAS 1023
#define DOUBLE_ONE ((__u64)DOUBLE_BIAS << DOUBLE_FRACTION_BITS)
#define DOUBLE_INFINITY (0x7ffULL << DOUBLE_FRACTION_BITS)
#define DOUBLE_FAILED (~0ULL)

/* The bits of a word below a mantissa that starts at its top. */
#define GUARD_BITS (63 - DOUBLE_FRACTION_BITS)

INLINE __u64 magnitude(__u64 number)
{
	return number & ~DOUBLE_SIGN;
}

/* A number other than zero is mantissa_of() * 2 ** (exponent_of() - 52). */
INLINE __s64 exponent_of(__u64 number)
{
	return (__s64)(magnitude(number) >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS;
}

INLINE __u64 mantissa_of(__u64 number)
{
	return (number & (DOUBLE_SMALLEST_NORMAL - 1)) | DOUBLE_SMALLEST_NORMAL;
}

/* Encodes digits * 2 ** scale. `lost` is not 0 if the true digits go on below the last. */
GLOBAL __u64 double_pack(__u64 sign, __u64 digits, __s64 scale, __u64 lost, __u64 outward)
{
	if (!digits)
		return sign;

	__u64 width = significant_bits(digits);
	__u64 aligned = digits << ((64 - width) & 63);
	__s64 exponent = scale + (__s64)width - 1;

	if (exponent <= -DOUBLE_BIAS || exponent > DOUBLE_BIAS)
		return DOUBLE_FAILED;

	/* The mantissa's leading one adds to the exponent; so does a carry from rounding. */
	__u64 number = ((__u64)(exponent + DOUBLE_BIAS - 1) << DOUBLE_FRACTION_BITS) +
		       (aligned >> GUARD_BITS) +
		       (outward & is_nonzero(lost | aligned << (64 - GUARD_BITS)));

	return number < DOUBLE_INFINITY ? sign | number : DOUBLE_FAILED;
}

/* `a` must not be smaller in magnitude than `b`, and must be larger if their signs differ. */
INLINE __u64 double_add(__u64 a, __u64 b, __u64 outward)
{
	if (!magnitude(b))
		return a;

	/* One bit stays free for the carry. */
	__u64 large = mantissa_of(a) << (GUARD_BITS - 1);
	__u64 small = mantissa_of(b) << (GUARD_BITS - 1);
	__u64 gap = exponent_of(a) - exponent_of(b);
	__u64 distance = gap < 63 ? gap : 63;
	__u64 aligned = small >> distance;
	__u64 lost = is_nonzero(small ^ aligned << distance);
	__u64 digits = (a ^ b) & DOUBLE_SIGN ? large - aligned - lost : large + aligned;

	return double_pack(a & DOUBLE_SIGN, digits, exponent_of(a) - 62, lost, outward);
}

INLINE __u64 double_multiply(__u64 a, __u64 b, __u64 outward)
{
	__u64 sign = (a ^ b) & DOUBLE_SIGN;
	__u64 x = mantissa_of(a) << GUARD_BITS;
	__u64 y = mantissa_of(b) << GUARD_BITS;

	if (!magnitude(a) || !magnitude(b))
		return sign;
	return double_pack(sign, multiply_high(x, y), exponent_of(a) + exponent_of(b) - 62, x * y,
			   outward);
}

/* Long division, by as many bits at a time as fit in a word above the remainder. */
#define DIVISION_ROUNDS 5

INLINE __u64 double_divide(__u64 a, __u64 b, __u64 outward)
{
	__u64 sign = (a ^ b) & DOUBLE_SIGN;
	__u64 divisor = mantissa_of(b);
	__u64 remainder = mantissa_of(a);
	__u64 digits = 0;

	if (!magnitude(b))
		return DOUBLE_FAILED;
	if (!magnitude(a))
		return sign;
	for (int i = 0; i < DIVISION_ROUNDS; i++) {
		remainder <<= GUARD_BITS;
		digits = (digits << GUARD_BITS) + remainder / divisor;
		remainder %= divisor;
	}
	return double_pack(sign, digits,
			   exponent_of(a) - exponent_of(b) - (__s64)DIVISION_ROUNDS * GUARD_BITS,
			   remainder, outward);
}

/* `operation` is FLOAT_ADD, FLOAT_MULTIPLY or FLOAT_DIVIDE. */
GLOBAL __u64 double_compute(__u32 operation, __u64 a, __u64 b, __u64 outward)
{
	if (operation == FLOAT_ADD)
		return double_add(a, b, outward);
	if (operation == FLOAT_MULTIPLY)
		return double_multiply(a, b, outward);
	return double_divide(a, b, outward);
}

/* To a whole number, by an enum float_rounding. */
GLOBAL __u64 double_round(__u64 number, __u32 rounding)
{
	__u64 sign = number & DOUBLE_SIGN;
	__s64 exponent = exponent_of(number);
	bool goes_outward = rounding == (sign ? ROUND_DOWN : ROUND_UP);

	if (exponent >= DOUBLE_FRACTION_BITS || !magnitude(number))
		return number;
	if (exponent < 0) {
		if (rounding == ROUND_NEAREST)
			goes_outward = magnitude(number) > DOUBLE_ONE - DOUBLE_SMALLEST_NORMAL;
		return sign | (goes_outward ? DOUBLE_ONE : 0);
	}

	__u64 unit = DOUBLE_SMALLEST_NORMAL >> exponent;

	if (goes_outward)
		number += unit - 1;
	else if (rounding == ROUND_NEAREST) /* a tie goes to the even neighbor */
		number += unit / 2 - 1 + is_nonzero(mantissa_of(number) & unit);
	return number & -unit;
}

#define SINGLE_FRACTION_BITS 23
#define SINGLE_SMALLEST_NORMAL (1ULL << SINGLE_FRACTION_BITS)
#define SINGLE_INFINITY (0xffULL << SINGLE_FRACTION_BITS)
#define SINGLE_DROPPED_BITS (DOUBLE_FRACTION_BITS - SINGLE_FRACTION_BITS)
#define SINGLE_REBIAS ((__u64)(DOUBLE_BIAS - 127) << DOUBLE_FRACTION_BITS)

/* Takes any encoding, and keeps its class: subnormals stay subnormal, though not equal in value. */
INLINE __u64 double_from_single(__u64 single)
{
	__u64 sign = single >> 31 << 63;
	__u64 rest = single & 0x7fffffff;
	__u64 number = rest << SINGLE_DROPPED_BITS;

	if (rest >= SINGLE_INFINITY)
		return sign | number | DOUBLE_INFINITY;
	return sign | (rest < SINGLE_SMALLEST_NORMAL ? number : number + SINGLE_REBIAS);
}

INLINE __u64 single_from_double(__u64 number, __u64 outward)
{
	__u64 sign = number >> 63 << 31;

	if (!magnitude(number))
		return sign;
	if (magnitude(number) < SINGLE_REBIAS + DOUBLE_SMALLEST_NORMAL)
		return DOUBLE_FAILED;

	__u64 single = ((magnitude(number) - SINGLE_REBIAS) >> SINGLE_DROPPED_BITS) +
		       (outward & is_nonzero(number << (64 - SINGLE_DROPPED_BITS)));

	return single < SINGLE_INFINITY ? sign | single : DOUBLE_FAILED;
}
