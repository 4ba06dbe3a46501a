/*
 * The few steps from which vector.h composes Advanced SIMD. They work on struct workbench, a 64-bit
 * lane at a time. Sizes of elements are given by their logarithm, as instructions have them.
 */
#pragma once

#include "arithmetic.h"

/* Where each operand starts in a plane. */
#define OPERAND_A 0
#define OPERAND_B 2

enum combination {	 /* NOLINT(cert-int09-c): the last is a flag */
	COMBINE_NOTHING, /* there is no rule */
	COMBINE_ADD,
	COMBINE_SUBTRACT,
	COMBINE_SUBTRACT_TO_ZERO,
	COMBINE_MULTIPLY,
	COMBINE_EQUAL,
	COMBINE_SHARE_BITS,
	COMBINE_GREATER,
	COMBINE_AT_LEAST,
	COMBINE_MAXIMUM,
	COMBINE_MINIMUM,
	COMBINE_DISTANCE,
	COMBINE_COUNT_BITS,  /* of `a`, in bytes */
	COMBINE_SIGNED = 16, /* modifies those that compare */
};

INLINE __u64 *bench_lane(struct machine *m, __u32 plane, __u32 lane)
{
	return &m->bench.planes[MASKED(plane, PLANES - 1)][MASKED(lane, 3)];
}

INLINE struct elements elements_by_log2(__u32 size_log2)
{
	return elements_of(1U << (size_log2 & 3));
}

/* Copies 16 bytes from the machine's lanes. */
GLOBAL int bench_take(struct machine *m, __u32 operand, __u32 lane)
{
	for (int i = 0; m && i < 2; i++) {
		struct value value = lane_read(m, lane + i);

		*bench_lane(m, PLANE_BITS, operand + i) = value.bits;
		*bench_lane(m, PLANE_DOUBT, operand + i) = doubt_of(value.unknown);
	}
	return 0;
}

/* Writes `size` bytes of the result to a vector register. */
GLOBAL int bench_give(struct machine *m, __u32 reg, __u32 size)
{
	if (!m)
		return WALK_FAULT;
	for (int i = 0; i < 2; i++)
		lane_write(m, LANE_TEMP + i,
			   (struct value){ m->bench.planes[PLANE_BITS][i],
					   unknown_of(m->bench.planes[PLANE_DOUBT][i]) });
	return vector_copy(m, vector_lane(reg), LANE_TEMP, size);
}

INLINE void bench_move(struct machine *m, __u32 to, __u32 from)
{
	for (int plane = 0; plane < PLANES; plane++)
		m->bench.planes[plane][to] = m->bench.planes[plane][from];
}

/* For operands of 8 bytes: makes `a` the two of them in a row. */
INLINE void bench_join_halves(struct machine *m)
{
	bench_move(m, OPERAND_A + 1, OPERAND_B);
}

INLINE __u64 elements_multiply(__u64 a, __u64 b, __u32 size_log2)
{
	__u32 size = 1U << (size_log2 & 3);
	__u64 products = 0;

	/* Larger elements are done several times over. The verifier wants a fixed number of rounds.
	 */
	for (__u32 i = 0; i < 8; i++) {
		__u32 shift = 8 * (i & -size);

		products |= ((a >> shift) * (b >> shift) & size_mask(size)) << shift;
	}
	return products;
}

GLOBAL __u64 elements_combine(__u64 a, __u64 b, __u32 combination, __u32 size_log2)
{
	struct elements e = elements_by_log2(size_log2);
	__u64 bias = e.signs * (combination / COMBINE_SIGNED & 1);
	__u64 is_below = elements_below(e, a ^ bias, b ^ bias);
	__u64 swap = (a ^ b) & is_below;

	switch (combination % COMBINE_SIGNED) {
	case COMBINE_ADD:
		return elements_add(e, a, b);
	case COMBINE_SUBTRACT:
		return elements_subtract(e, a, b);
	case COMBINE_SUBTRACT_TO_ZERO:
		return elements_subtract(e, a, b) & ~is_below;
	case COMBINE_MULTIPLY:
		return elements_multiply(a, b, size_log2);
	case COMBINE_EQUAL:
		return ~elements_below(e, 0, a ^ b);
	case COMBINE_SHARE_BITS:
		return elements_below(e, 0, a & b);
	case COMBINE_GREATER:
		return elements_below(e, b ^ bias, a ^ bias);
	case COMBINE_AT_LEAST:
		return ~is_below;
	case COMBINE_MAXIMUM:
		return a ^ swap;
	case COMBINE_MINIMUM:
		return b ^ swap;
	case COMBINE_DISTANCE:
		return elements_subtract(e, a ^ swap, b ^ swap);
	default:
		return count_bits_in_bytes(a);
	}
}

/* An element of the result is unknown if either of its operands has an unknown bit. */
GLOBAL int bench_combine(struct machine *m, __u32 combination, __u32 size_log2)
{
	for (int i = 0; m && i < 2; i++) {
		__u64 *bits = m->bench.planes[PLANE_BITS], *doubt = m->bench.planes[PLANE_DOUBT];

		bits[i] = elements_combine(bits[i], bits[OPERAND_B + i], combination, size_log2);
		doubt[i] = elements_below(elements_by_log2(size_log2), 0,
					  doubt[i] | doubt[OPERAND_B + i]);
	}
	return 0;
}

GLOBAL __u64 elements_shifted(__u64 bits, __u32 kind, __u32 count, __u32 size_log2)
{
	return elements_shift(elements_by_log2(size_log2), kind, bits, count);
}

GLOBAL int bench_shift(struct machine *m, __u32 operand, __u32 kind, __u32 count, __u32 size_log2)
{
	NO_UNROLL
	for (int i = 0; m && i < 2 * PLANES; i++) {
		__u64 *lane = bench_lane(m, i / 2, operand + i % 2);

		*lane = elements_shifted(*lane, kind, count, size_log2);
	}
	return 0;
}

GLOBAL int bench_reverse(struct machine *m, __u32 unit, __u32 container)
{
	NO_UNROLL
	for (int i = 0; m && i < 2 * PLANES; i++) {
		__u64 *lane = bench_lane(m, i / 2, i % 2);

		*lane = bits_reversed(*lane, unit, container);
	}
	return 0;
}

/* Moves the even elements of a lane to its lower half, and the odd ones to its upper half. */
GLOBAL __u64 elements_unzip(__u64 bits, __u32 size_log2)
{
	if (size_log2 < 1)
		bits ^= ((bits ^ bits >> 8) & 0x0000ff000000ff00) * 0x101;
	if (size_log2 < 2)
		bits ^= ((bits ^ bits >> 16) & 0x00000000ffff0000) * 0x10001;
	return bits;
}

/* The reverse. */
GLOBAL __u64 elements_zip(__u64 bits, __u32 size_log2)
{
	if (size_log2 < 2)
		bits ^= ((bits ^ bits >> 16) & 0x00000000ffff0000) * 0x10001;
	if (size_log2 < 1)
		bits ^= ((bits ^ bits >> 8) & 0x0000ff000000ff00) * 0x101;
	return bits;
}

/* Of `a` and `b` in a row, leaves the even elements in `a`, and the odd ones in `b`. */
GLOBAL int bench_unzip(struct machine *m, __u32 size_log2)
{
	for (int plane = 0; m && plane < PLANES; plane++) {
		__u64 *lanes = m->bench.planes[plane];

		for (int i = 0; size_log2 < 3 && i < 4; i += 2) {
			__u64 low = elements_unzip(lanes[i], size_log2);
			__u64 high = elements_unzip(lanes[i + 1], size_log2);

			lanes[i] = (__u32)low | high << 32;
			lanes[i + 1] = low >> 32 | high >> 32 << 32;
		}

		__u64 odd = lanes[1];

		lanes[1] = lanes[2];
		lanes[2] = odd;
	}
	return 0;
}

/* Fills `operand` with the elements of two of the bench's lanes, in turns. */
GLOBAL int bench_zip(struct machine *m, __u32 operand, __u32 first, __u32 second, __u32 size_log2)
{
	for (int plane = 0; m && plane < PLANES; plane++) {
		__u64 even = *bench_lane(m, plane, first), odd = *bench_lane(m, plane, second);
		__u64 low = even, high = odd;

		if (size_log2 < 3) {
			low = elements_zip((__u32)even | odd << 32, size_log2);
			high = elements_zip(even >> 32 | odd >> 32 << 32, size_log2);
		}
		*bench_lane(m, plane, operand) = low;
		*bench_lane(m, plane, operand + 1) = high;
	}
	return 0;
}

INLINE __u32 right_shift_kind(bool is_signed)
{
	return SHIFT_RIGHT + is_signed;
}

/* Doubles the size of the elements in one half of an operand. */
INLINE void bench_widen(struct machine *m, __u32 operand, __u32 half, __u32 size_log2,
			bool is_signed)
{
	bench_zip(m, operand, operand + half, operand + half, size_log2);
	bench_shift(m, operand, right_shift_kind(is_signed), 8U << size_log2, size_log2 + 1);
}

/* Adds neighbors in `a`, into elements of twice their size. */
INLINE void bench_add_neighbors(struct machine *m, __u32 size_log2, bool is_signed)
{
	bench_move(m, OPERAND_B, OPERAND_A);
	bench_move(m, OPERAND_B + 1, OPERAND_A + 1);
	bench_shift(m, OPERAND_A, SHIFT_LEFT, 8U << size_log2, size_log2 + 1);
	bench_shift(m, OPERAND_A, right_shift_kind(is_signed), 8U << size_log2, size_log2 + 1);
	bench_shift(m, OPERAND_B, right_shift_kind(is_signed), 8U << size_log2, size_log2 + 1);
	bench_combine(m, COMBINE_ADD, size_log2 + 1);
}
