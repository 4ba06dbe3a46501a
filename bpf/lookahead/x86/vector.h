/*
 * Vector instructions on integers, a 64-bit lane at a time. The interrupted vector registers are
 * out of BPF's reach, so they start unknown, and become known as the walk loads them.
 */
#pragma once

#include "aes.h"
#include "avx512.h"

#define HALF_LANES 2
#define HALF_BYTES 16

INLINE __u64 elements_compute(const struct micro_op *op, struct elements e, __u64 a, __u64 b)
{
	switch (op->opcode) {
	case OP_VECTOR_AND:
		return a & b;
	case OP_VECTOR_AND_NOT:
		return ~a & b;
	case OP_VECTOR_OR:
		return a | b;
	case OP_VECTOR_XOR:
		return a ^ b;
	case OP_VECTOR_ADD:
		return elements_add(e, a, b);
	case OP_VECTOR_SUBTRACT:
		return elements_subtract(e, a, b);
	case OP_VECTOR_SUBTRACT_TO_ZERO:
		return elements_subtract(e, a, b) & ~elements_below(e, a, b);
	case OP_VECTOR_EQUAL:
		return ~elements_below(e, 0, a ^ b);
	case OP_VECTOR_GREATER:
		return elements_below(e, b ^ e.signs, a ^ e.signs);
	case OP_VECTOR_MINIMUM:
		return b ^ ((a ^ b) & elements_below(e, a, b));
	case OP_VECTOR_MAXIMUM:
		return a ^ ((a ^ b) & elements_below(e, a, b));
	case OP_VECTOR_MINIMUM_SIGNED:
		return b ^ ((a ^ b) & elements_below(e, a ^ e.signs, b ^ e.signs));
	case OP_VECTOR_MAXIMUM_SIGNED:
		return a ^ ((a ^ b) & elements_below(e, a ^ e.signs, b ^ e.signs));
	default:
		return elements_shift(e, op->opcode - OP_VECTOR_SHIFT_LEFT, a, op->immediate);
	}
}

/* Marks the whole of each element of `size` bytes that has an unknown byte. */
INLINE __u32 unknown_elements(__u32 unknown, __u32 size)
{
	if (!unknown)
		return 0;
	if (size >= 2)
		unknown |= (unknown & 0x55) << 1 | (unknown & 0xaa) >> 1;
	if (size >= 4)
		unknown |= (unknown & 0x33) << 2 | (unknown & 0xcc) >> 2;
	return size == 8 ? ALL_UNKNOWN : unknown;
}

INLINE __u32 op_lanes(const struct micro_op *op)
{
	return op_source_size(op) == VECTOR_BYTES ? VECTOR_LANES : HALF_LANES;
}

INLINE void copy_vector(struct machine *m, __u32 dst, __u32 source)
{
	for (int lane = 0; lane < VECTOR_LANES; lane++)
		lane_write(m, dst + lane, lane_read(m, source + lane));
}

GLOBAL int vector_compute(struct machine *m)
{
	if (!m)
		return WALK_FAULT;

	const struct micro_op *op = &m->op;
	struct elements elements = elements_of(op_size(op));

	for (__u32 lane = 0; lane < op_lanes(op); lane++) {
		struct value a = lane_read(m, op->a + lane);
		struct value b = lane_read(m, op->b + lane);

		lane_write(m, op->dst + lane,
			   (struct value){ elements_compute(op, elements, a.bits, b.bits),
					   unknown_elements(a.unknown | b.unknown, op_size(op)) });
	}
	return WALK_GOES_ON;
}

/* Fills one lane of LANE_RESULT. */
GLOBAL int shuffle_lane(struct machine *m, __u32 lane)
{
	if (!m)
		return WALK_FAULT;

	const struct micro_op *op = &m->op;
	bool stays_in_half = op->opcode == OP_SHUFFLE_IN_HALVES;
	struct value control = lane_read(m, (stays_in_half ? op->b : LANE_CONTROL) + lane);
	struct value result = { 0, control.unknown };

	if (stays_in_half)
		control.bits = (control.bits & 0x8f8f8f8f8f8f8f8f) |
			       0x1010101010101010 * (lane / HALF_LANES);
	for (int i = 0; i < 8; i++) {
		__u32 pick = control.bits >> 8 * i;
		__u32 source = op->a + (op->b - op->a) * (pick / SHUFFLE_FROM_B & 1);
		__u64 keep = (pick / SHUFFLE_ZERO & 1) - 1;

		OPAQUE(keep);

		struct value byte = byte_read(m, source, pick % VECTOR_BYTES);

		result.bits |= (byte.bits & keep) << 8 * i;
		result.unknown |= (byte.unknown & keep) << i;
	}
	lane_write(m, LANE_RESULT + lane, result);
	return WALK_GOES_ON;
}

/* Both of these go by way of LANE_RESULT, since the destination may also be a source. */
INLINE void shuffle(struct machine *m, const struct micro_op *op)
{
	for (__u32 lane = 0; lane < op_lanes(op); lane++)
		shuffle_lane(m, lane);
	for (__u32 lane = 0; lane < op_lanes(op); lane++)
		lane_write(m, op->dst + lane, lane_read(m, LANE_RESULT + lane));
}

INLINE void pick_lanes(struct machine *m, const struct micro_op *op)
{
	for (int lane = 0; lane < VECTOR_LANES; lane++)
		lane_write(m, LANE_RESULT + lane, lane_read(m, op->immediate >> 8 * lane & 0xff));
	copy_vector(m, op->dst, LANE_RESULT);
}

/* PMOVMSKB and its kin for wider elements. */
INLINE void sign_mask(struct machine *m, const struct micro_op *op)
{
	__u64 gather = op_size(op) == 1	  ? GATHER_BYTE_SIGNS
		       : op_size(op) == 2 ? GATHER_WORD_SIGNS
		       : op_size(op) == 4 ? GATHER_DWORD_SIGNS
					  : 1;
	__u64 signs = elements_of(op_size(op)).signs;
	__u32 per_lane = 8 >> op->size_log2;
	struct value mask = known(0);

	for (__u32 lane = 0; lane < op_lanes(op); lane++) {
		struct value b = lane_read(m, op->b + lane);

		mask.bits |= (b.bits & signs) * gather >> (64 - per_lane) << per_lane * lane;
		mask.unknown |= is_nonzero(b.unknown) << per_lane * lane / 8;
	}
	lane_write(m, op->dst, mask);
}

INLINE void vector_test(struct machine *m, const struct micro_op *op)
{
	__u64 both = 0, only_b = 0;
	__u32 unknown = 0;

	for (__u32 lane = 0; lane < op_lanes(op); lane++) {
		struct value a = lane_read(m, op->a + lane);
		struct value b = lane_read(m, op->b + lane);

		both |= a.bits & b.bits;
		only_b |= ~a.bits & b.bits;
		unknown |= a.unknown | b.unknown;
	}
	flags_write(m, op,
		    (is_nonzero(both) ^ 1) * FLAG_ZERO | (is_nonzero(only_b) ^ 1) * FLAG_CARRY,
		    defined_if_known(FLAGS_ALL, unknown));
}

/* A bit for each of 16 bytes, set where those in two lanes equal those in `low` and `high`. */
INLINE __u32 equal_bytes(const __u64 lanes[HALF_LANES], __u64 low, __u64 high)
{
	struct elements e = elements_of(1);

	return (~elements_below(e, 0, lanes[0] ^ low) & e.signs) * GATHER_BYTE_SIGNS >> 56 |
	       (~elements_below(e, 0, lanes[1] ^ high) & e.signs) * GATHER_BYTE_SIGNS >> 56 << 8;
}

/* The bits below the lowest that is set, of 16. */
INLINE __u32 before_first(__u32 bits)
{
	return ~bits & (bits - 1) & 0xffff;
}

/* strspn(), strcspn() and strpbrk() rest on this. */
GLOBAL int string_index(struct machine *m)
{
	if (!m)
		return WALK_FAULT;

	const struct micro_op *op = &m->op;
	__u64 a[HALF_LANES], b[HALF_LANES];
	__u32 unknown = 0, found = 0;

	for (int lane = 0; lane < HALF_LANES; lane++) {
		a[lane] = lane_read(m, op->a + lane).bits;
		b[lane] = lane_read(m, op->b + lane).bits;
		unknown |= lane_read(m, op->a + lane).unknown | lane_read(m, op->b + lane).unknown;
	}

	__u32 in_a = before_first(equal_bytes(a, 0, 0));
	__u32 in_b = before_first(equal_bytes(b, 0, 0));

	for (int i = 0; i < HALF_BYTES && in_a >> i; i++) {
		__u64 repeated = byte_read(m, op->a, i).bits * elements_of(1).ones;

		found |= equal_bytes(b, repeated, repeated) & in_b;
	}
	if (op->immediate & INDEX_PAIRWISE)
		found = (equal_bytes(a, b[0], b[1]) & in_a & in_b) | (0xffff ^ (in_a | in_b));
	if (op->immediate & INDEX_NEGATED)
		found ^= op->immediate & INDEX_NEGATED_ONLY_IN_STRING ? in_b : 0xffff;

	__u64 index = found && (op->immediate & INDEX_LAST) ? significant_bits(found) - 1
							    : count_bits(before_first(found));

	lane_write(m, LANE_RCX, (struct value){ index, is_nonzero(unknown) });
	flags_write(m, op,
		    is_nonzero(found) * FLAG_CARRY | (~in_b >> 15 & 1) * FLAG_ZERO |
			    (~in_a >> 15 & 1) * FLAG_SIGN | (found & 1) * FLAG_OVERFLOW,
		    defined_if_known(FLAGS_ALL, unknown));
	return WALK_GOES_ON;
}

INLINE void clear_upper_half(struct machine *m, __u32 reg)
{
	for (int lane = HALF_LANES; lane < VECTOR_LANES; lane++)
		lane_write(m, reg + lane, known(0));
}

INLINE void zero_upper_halves(struct machine *m)
{
	for (int reg = 0; reg < VEX_REGISTERS; reg++) {
		clear_upper_half(m, LANE_YMM0 + reg * VECTOR_LANES);
		forget_top(m, LANE_YMM0 + reg * VECTOR_LANES);
	}
}

INLINE void forget(struct machine *m, const struct micro_op *op)
{
	flags_write(m, op, 0, 0);
	for (__u32 lane = 0; lane < VECTOR_LANES && 8 * lane < op_source_size(op); lane++)
		lane_write(m, op->dst + lane, unknown_value());
}

GLOBAL int vector_execute(struct machine *m)
{
	if (!m)
		return WALK_FAULT;

	const struct micro_op *op = &m->op;

	switch (op->opcode) {
	case OP_PICK_LANES:
		pick_lanes(m, op);
		break;
	case OP_FORGET:
		forget(m, op);
		break;
	case OP_ZERO_UPPER_HALVES:
		zero_upper_halves(m);
		break;
	case OP_GET_TOP:
		copy_vector(m, op->dst, top_of(op->b));
		break;
	case OP_SET_TOP:
		copy_vector(m, top_of(op->dst), op->b);
		return WALK_GOES_ON;
	case OP_BLEND:
		for (__u32 lane = 0; lane < op_lanes(op); lane++)
			blend_lane(m, lane);
		break;
	case OP_TERNARY:
		for (__u32 lane = 0; lane < op_lanes(op); lane++)
			ternary_lane(m, lane);
		break;
	case OP_SIGN_MASK:
		sign_mask(m, op);
		break;
	case OP_VECTOR_TEST:
		vector_test(m, op);
		break;
	case OP_AES_ROUND:
		return aes_round(m);
	case OP_STRING_INDEX:
		return string_index(m);
	case OP_SHUFFLE:
	case OP_SHUFFLE_IN_HALVES:
		shuffle(m, op);
		break;
	default:
		vector_compute(m);
	}
	if (op->clears_upper_half)
		clear_upper_half(m, op->dst);
	if (op->dst >= LANE_YMM0)
		forget_top(m, op->dst);
	return WALK_GOES_ON;
}
