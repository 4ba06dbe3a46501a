/* What AVX-512 adds to vectors: masks, ternary logic, and the top 256 bits of each register. */
#pragma once

#include "../elements.h"
#include "operands.h"

/* All ones in the nth element if bit n is set. */
INLINE __u64 elements_selected(__u32 size, __u8 bits)
{
	struct elements e = elements_of(size);
	__u64 nth_bit_of_each = size == 1   ? 0x8040201008040201
				: size == 2 ? 0x0008000400020001
				: size == 4 ? 0x0000000200000001
					    : 1;

	return elements_below(e, 0, bits * e.ones & nth_bit_of_each);
}

/* Fills one lane of dst. */
GLOBAL int blend_lane(struct machine *m, __u32 lane)
{
	if (!m)
		return WALK_FAULT;

	const struct micro_op *op = &m->op;
	__u32 first_bit = (op->immediate >> 8) + (8 * lane >> op->size_log2);
	/* A lane's bits never straddle two bytes of the mask. */
	struct value mask = byte_read(m, op->immediate & 0xff, first_bit / 8);
	struct value a = lane_read(m, op->a + lane);
	struct value b = lane_read(m, op->b + lane);
	__u64 from_b = elements_selected(op_size(op), mask.bits >> first_bit % 8);
	__u32 bytes_from_b = (from_b & elements_of(1).signs) * GATHER_BYTE_SIGNS >> 56;

	lane_write(m, op->dst + lane,
		   (struct value){ (a.bits & ~from_b) | (b.bits & from_b),
				   (a.unknown & ~bytes_from_b) | (b.unknown & bytes_from_b) |
					   all_if_any(mask.unknown) });
	return WALK_GOES_ON;
}

/* Likewise. */
GLOBAL int ternary_lane(struct machine *m, __u32 lane)
{
	if (!m)
		return WALK_FAULT;

	const struct micro_op *op = &m->op;
	struct value dst = lane_read(m, op->dst + lane);
	struct value a = lane_read(m, op->a + lane);
	struct value b = lane_read(m, op->b + lane);
	struct value result = { 0, dst.unknown | a.unknown | b.unknown };

	for (int row = 0; row < 8; row++)
		result.bits |=
			only_if(op->immediate >> row & 1, (row & 4 ? dst.bits : ~dst.bits) &
								  (row & 2 ? a.bits : ~a.bits) &
								  (row & 1 ? b.bits : ~b.bits));
	lane_write(m, op->dst + lane, result);
	return WALK_GOES_ON;
}

INLINE __u32 top_of(__u32 reg)
{
	return reg + (LANE_TOP0 - LANE_YMM0);
}

INLINE void forget_top(struct machine *m, __u32 reg)
{
	for (int lane = 0; lane < VECTOR_LANES; lane++)
		m->unknown[MASKED(top_of(reg) + lane, LANE_MASK)] = ALL_UNKNOWN;
}
