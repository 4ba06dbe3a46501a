/* Rotations, bit tests and counts, and the BMI instructions. */
#pragma once

#include "integer.h"

/* What an operation makes of inputs that are all known. */
struct outcome {
	__u64 bits;
	__u32 flags;
	__u32 defined_flags;
};

#define FLAGS_RESULT_AND_CARRY (FLAG_ZERO | FLAG_SIGN | FLAG_CARRY)

INLINE struct outcome with_carry(__u64 bits, __u32 size, __u32 carry)
{
	return (struct outcome){ bits, zero_and_sign(bits, size) | carry * FLAG_CARRY,
				 FLAGS_INTEGER };
}

/* Shifts `a`, with bits of `b` moving in; a rotation has `a` as both. The count is not 0. */
INLINE struct outcome funnel(__u64 a, __u64 b, __u32 count, __u32 size, bool goes_left)
{
	__u32 width = 8 * size;
	/* A narrow rotation by a multiple of the width still sets the carry. */
	__u32 distance = ((count - 1) & (width - 1)) + 1;
	__u64 nearly = goes_left ? a << ((distance - 1) & 63) : a >> ((distance - 1) & 63);
	__u32 rest = (width - distance) & 63;
	struct outcome outcome =
		goes_left ? with_carry(nearly << 1 | b >> rest, size, top_bit(nearly, size))
			  : with_carry(nearly >> 1 | b << rest, size, nearly & 1);

	outcome.defined_flags = FLAGS_RESULT_AND_CARRY;
	return outcome;
}

INLINE struct outcome change_bit(__u32 opcode, __u64 a, __u64 index, __u32 size)
{
	__u64 bit = 1ULL << (index & (8 * size - 1) & 63);
	__u64 bits = opcode == OP_BIT_SET ? a | bit : opcode == OP_BIT_RESET ? a & ~bit : a ^ bit;

	return (struct outcome){ bits, is_nonzero(a & bit) * FLAG_CARRY, FLAG_CARRY };
}

INLINE struct outcome count_zeros(__u32 opcode, __u64 b, __u32 size)
{
	__u64 trailing = count_bits(~b & (b - 1) & size_mask(size));
	__u32 is_zero = is_nonzero(b) ^ 1;

	if (opcode == OP_LOWEST_BIT_INDEX)
		return (struct outcome){ trailing, is_zero * FLAG_ZERO, FLAG_ZERO };
	if (opcode == OP_HIGHEST_BIT_INDEX)
		return (struct outcome){ significant_bits(b) - 1, is_zero * FLAG_ZERO, FLAG_ZERO };

	struct outcome outcome = with_carry(
		opcode == OP_TRAILING_ZEROS ? trailing : 8ULL * size - significant_bits(b), size,
		is_zero);

	outcome.defined_flags = FLAG_CARRY | FLAG_ZERO;
	return outcome;
}

INLINE __u64 low_bits(__u64 bits, __u32 count)
{
	return count < 64 ? bits & ((1ULL << count) - 1) : bits;
}

/* PDEP, or PEXT if not `deposits`. */
GLOBAL __u64 move_masked_bits(__u64 bits, __u64 mask, int deposits)
{
	__u64 deposited = 0, gathered = 0;

	for (int i = 0; i < 64 && mask; i++) {
		__u64 lowest = mask & -mask;

		deposited |= lowest * (bits >> i & 1);
		gathered |= is_nonzero(bits & lowest) << i;
		mask ^= lowest;
		OPAQUE(deposited);
	}
	return deposits ? deposited : gathered;
}

INLINE struct outcome compute_bits(__u32 opcode, __u64 a, __u64 b, __u32 size)
{
	struct outcome outcome;

	switch (opcode) {
	case OP_BIT_SET ... OP_BIT_FLIP:
		return change_bit(opcode, a, b, size);
	case OP_TRAILING_ZEROS ... OP_HIGHEST_BIT_INDEX:
		return count_zeros(opcode, b, size);
	case OP_BYTE_SWAP:
		return (struct outcome){ __builtin_bswap64(b) >> spare_bits(size) };
	case OP_COUNT_BITS:
		return with_carry(count_bits(b), size, 0);
	case OP_AND_NOT:
		return with_carry(~a & b, size, 0);
	case OP_ZERO_HIGH_BITS:
		return with_carry(low_bits(a, (__u8)b), size, (__u8)b >= 8 * size);
	case OP_EXTRACT_FIELD:
		outcome = with_carry(low_bits((__u8)b < 64 ? a >> (b & 63) : 0, (__u8)(b >> 8)),
				     size, 0);
		outcome.defined_flags &= ~FLAG_SIGN;
		return outcome;
	case OP_LOWEST_BIT:
		return with_carry(b & -b, size, is_nonzero(b));
	case OP_MASK_TO_LOWEST_BIT:
		return with_carry(b ^ (b - 1), size, is_nonzero(b) ^ 1);
	case OP_RESET_LOWEST_BIT:
		return with_carry(b & (b - 1), size, is_nonzero(b) ^ 1);
	default:
		return (struct outcome){ move_masked_bits(a, b, opcode == OP_DEPOSIT_BITS) };
	}
}

INLINE void outcome_write(struct machine *m, struct outcome outcome, __u32 unknown)
{
	flags_write(m, &m->op, outcome.flags, defined_if_known(outcome.defined_flags, unknown));
	result_write(m, &m->op, (struct value){ outcome.bits, all_if_any(unknown) });
}

INLINE void rotate(struct machine *m, struct value a, struct value b, struct value by)
{
	const struct micro_op *op = &m->op;
	bool goes_left = op->opcode == OP_ROTATE_LEFT || op->opcode == OP_FUNNEL_LEFT;
	__u32 count = shift_count(by.bits, op_size(op));

	if (!count && !(by.unknown & 1))
		result_write(m, op, a);
	else
		outcome_write(m, funnel(a.bits, b.bits, count, op_size(op), goes_left),
			      a.unknown | b.unknown | (by.unknown & 1));
}

/*
 * With no bit to find, BSF and BSR keep their destination, and glibc relies on it. But some CPUs
 * clear its upper half, as for any result of 32 bits.
 */
INLINE struct value unchanged_by_scan(struct value old, __u32 size)
{
	if (size == 4 && old.bits >> 32)
		old.unknown |= ALL_UNKNOWN ^ byte_mask(4);
	return old;
}

GLOBAL int bits_execute(struct machine *m)
{
	if (!m)
		return WALK_FAULT;

	const struct micro_op *op = &m->op;
	struct value a = operand_a(m, op);
	struct value b = operand_b(m, op);
	__u32 opcode = op->opcode;

	if (opcode <= OP_ROTATE_RIGHT) {
		rotate(m, a, a, b);
	} else if (opcode <= OP_FUNNEL_RIGHT) {
		rotate(m, a, b, lane_read(m, LANE_TEMP));
	} else if (opcode == OP_SET_HIGH_BYTE) {
		result_write(m, op,
			     (struct value){ (a.bits & ~0xff00ULL) | b.bits << 8,
					     (a.unknown & ~2U) | b.unknown << 1 });
	} else {
		struct value old = lane_read(m, op->dst);

		outcome_write(m, compute_bits(opcode, a.bits, b.bits, op_size(op)),
			      a.unknown | b.unknown);
		if ((opcode == OP_LOWEST_BIT_INDEX || opcode == OP_HIGHEST_BIT_INDEX) &&
		    (!b.bits || b.unknown))
			lane_write(m, op->dst,
				   b.unknown ? unknown_value()
					     : unchanged_by_scan(old, op_size(op)));
	}
	return WALK_GOES_ON;
}
