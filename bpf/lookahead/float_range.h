/*
 * Floating point that holds in every rounding mode, since BPF cannot read the thread's.
 *
 * An inexact result is one of two neighbors, depending on the rounding mode, so only the bytes that
 * they share are known. A number with unknown low bytes is in turn a range, which is enough to
 * decide most comparisons. Whatever touches a subnormal is unknown, as it may be flushed to zero.
 */
#pragma once

#include "soft_float.h"

/* Doubles of one sign. `inner` is nearer to zero. */
struct range {
	__u64 inner;
	__u64 outer;
};

/* False if the number may be subnormal, or if too little of it is known. */
INLINE bool range_of(struct value value, __u32 size, struct range *range)
{
	__u64 doubt = (1ULL << (8 * significant_bits(value.unknown) & 63)) - 1;

	/* The top two bytes hold the sign and the exponent. */
	if (value.unknown >> ((size - 2) & 7))
		return false;
	range->inner = value.bits & ~doubt;
	range->outer = value.bits | doubt;
	if (size == 4) {
		range->inner = double_from_single(range->inner);
		range->outer = double_from_single(range->outer);
	}
	return magnitude(range->inner) >= DOUBLE_SMALLEST_NORMAL || !magnitude(range->outer);
}

INLINE bool is_finite(struct range range)
{
	return magnitude(range.outer) < DOUBLE_INFINITY;
}

/* What all numbers in the range have in common, once they are rounded to `size` bytes. */
INLINE struct value range_value(struct range range, __u32 size)
{
	__u64 inner = range.inner, outer = range.outer;

	if (size == 4) {
		inner = single_from_double(inner, 0);
		outer = single_from_double(outer, 1);
	}

	struct value result = { inner, byte_mask((significant_bits(inner ^ outer) + 7) / 8) };

	return inner == DOUBLE_FAILED || outer == DOUBLE_FAILED ? unknown_value() : result;
}

INLINE struct range range_negated(struct range range)
{
	return (struct range){ range.inner ^ DOUBLE_SIGN, range.outer ^ DOUBLE_SIGN };
}

/*
 * By an enum float_operation, on ranges whose ends have one exponent. False if the result is
 * unknown, which it also is if one of its ends is DOUBLE_FAILED.
 */
INLINE bool range_compute(__u32 operation, struct range a, struct range b, struct range *result)
{
	if (!is_finite(a) || !is_finite(b))
		return false;
	if (operation == FLOAT_SUBTRACT) {
		operation = FLOAT_ADD;
		b = range_negated(b);
	}
	if (operation == FLOAT_ADD && magnitude(a.inner) < magnitude(b.inner)) {
		struct range larger = b;

		b = a;
		a = larger;
	}

	bool cancels = operation == FLOAT_ADD && ((a.inner ^ b.inner) & DOUBLE_SIGN);

	/* Even the sign of an exact zero depends on the rounding mode. */
	if (cancels && magnitude(a.inner) <= magnitude(b.outer))
		return false;
	/* In these, a larger `b` takes the result toward zero. */
	if (cancels || operation == FLOAT_DIVIDE)
		b = (struct range){ b.outer, b.inner };
	result->inner = double_compute(operation, a.inner, b.inner, 0);
	result->outer = double_compute(operation, a.outer, b.outer, 1);
	return true;
}

/* Integers that order as the numbers do; both zeros give 0. */
INLINE __s64 ordinal(__u64 number)
{
	return (__s64)with_sign(magnitude(number), (__s64)number >> 63);
}

INLINE __s64 lowest(struct range range)
{
	return ordinal(range.inner & DOUBLE_SIGN ? range.outer : range.inner);
}

INLINE __s64 highest(struct range range)
{
	return ordinal(range.inner & DOUBLE_SIGN ? range.inner : range.outer);
}

/* An enum float_order, or 0 if the ranges leave it open. */
INLINE __u32 float_order(struct range a, struct range b)
{
	if (magnitude(a.inner) > DOUBLE_INFINITY || magnitude(b.inner) > DOUBLE_INFINITY)
		return ORDER_UNORDERED;
	if (magnitude(a.outer) > DOUBLE_INFINITY || magnitude(b.outer) > DOUBLE_INFINITY)
		return 0;
	if (highest(a) < lowest(b))
		return ORDER_LESS;
	if (lowest(a) > highest(b))
		return ORDER_GREATER;
	return a.inner == a.outer && b.inner == b.outer ? ORDER_EQUAL : 0;
}
