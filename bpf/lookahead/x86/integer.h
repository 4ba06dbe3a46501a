/*
 * The integer operations that make up most of any program. They are inlined into the walk's loop,
 * because speculation mitigations make every return from a BPF function expensive.
 *
 * Parity stays unknown: compilers test it only after comparing floating-point numbers.
 */
#pragma once

#include "operands.h"

#define FLAGS_INTEGER (FLAG_CARRY | FLAG_ZERO | FLAG_SIGN | FLAG_OVERFLOW)

INLINE __u32 zero_and_sign(__u64 result, __u32 size)
{
	return (is_nonzero(result << spare_bits(size)) ^ 1) * FLAG_ZERO |
	       top_bit(result, size) * FLAG_SIGN;
}

INLINE struct value add(struct machine *m, const struct micro_op *op, struct value a,
			struct value b, struct value carry)
{
	__u32 size = op_size(op);
	__u32 unknown = a.unknown | b.unknown | carry.unknown;
	__u64 sum = a.bits + b.bits + carry.bits;
	__u64 carries = (a.bits & b.bits) | ((a.bits | b.bits) & ~sum);
	__u64 overflows = (a.bits ^ sum) & (b.bits ^ sum);

	flags_write(m, op,
		    zero_and_sign(sum, size) | top_bit(carries, size) * FLAG_CARRY |
			    top_bit(overflows, size) * FLAG_OVERFLOW,
		    defined_if_known(FLAGS_INTEGER, unknown));
	return (struct value){ sum, unknown_upward(unknown) };
}

INLINE struct value subtract(struct machine *m, const struct micro_op *op, struct value a,
			     struct value b, struct value borrow)
{
	__u32 size = op_size(op);
	__u32 unknown = a.unknown | b.unknown | borrow.unknown;
	__u64 difference = a.bits - b.bits - borrow.bits;
	__u64 borrows = (~a.bits & b.bits) | ((~a.bits | b.bits) & difference);
	__u64 overflows = (a.bits ^ b.bits) & (a.bits ^ difference);

	flags_write(m, op,
		    zero_and_sign(difference, size) | top_bit(borrows, size) * FLAG_CARRY |
			    top_bit(overflows, size) * FLAG_OVERFLOW,
		    defined_if_known(FLAGS_INTEGER, unknown));
	return (struct value){ difference, unknown_upward(unknown) };
}

INLINE struct value logic(struct machine *m, const struct micro_op *op, __u64 bits, __u32 unknown)
{
	flags_write(m, op, zero_and_sign(bits, op_size(op)),
		    defined_if_known(FLAGS_INTEGER, unknown));
	return (struct value){ bits, unknown };
}

INLINE __u32 shift_count(__u64 bits, __u32 size)
{
	return bits & (31 | (size & 8) << 2);
}

INLINE struct value shift(struct machine *m, const struct micro_op *op, struct value a,
			  struct value b)
{
	__u32 size = op_size(op);
	__u32 count = shift_count(b.bits, size);
	__u32 unknown = a.unknown | (b.unknown & 1);
	__u64 result, carry, overflow;

	/* A count of zero leaves the flags alone. */
	if (!(count | (b.unknown & 1)))
		return a;

	__u32 all_but_one = (count - 1) & 63;

	if (op->opcode == OP_SHIFT_LEFT) {
		result = a.bits << count;
		carry = top_bit(a.bits << all_but_one, size);
		overflow = carry ^ top_bit(result, size);
	} else if (op->opcode == OP_SHIFT_RIGHT) {
		result = a.bits >> count;
		carry = a.bits >> all_but_one & 1;
		overflow = top_bit(a.bits, size);
	} else {
		result = sign_extend(a.bits, size) >> count;
		carry = sign_extend(a.bits, size) >> all_but_one & 1;
		overflow = 0;
	}

	/* Overflow is defined for a count of one, and carry for counts below the width. */
	__u32 undefined = is_nonzero(all_but_one) * FLAG_OVERFLOW |
			  is_nonzero(count >> 3 >> op->size_log2) * FLAG_CARRY;

	flags_write(m, op,
		    zero_and_sign(result, size) | carry * FLAG_CARRY | overflow * FLAG_OVERFLOW,
		    defined_if_known(FLAGS_INTEGER & ~undefined, unknown));
	return (struct value){ result, all_if_any(unknown) };
}

/* Operations that only move data, and so need no `a`. */
INLINE struct value move_data(struct machine *m, const struct micro_op *op, struct value b,
			      struct value address)
{
	switch (op->opcode) {
	case OP_ADDRESS:
		return (struct value){ address.bits, unknown_upward(address.unknown) };
	case OP_PUSH:
		lane_write(m, LANE_RSP,
			   (struct value){ address.bits, all_if_any(address.unknown) });
		return b;
	case OP_POP:
		lane_write(m, LANE_RSP,
			   (struct value){ address.bits + 8, all_if_any(address.unknown) });
		return b;
	case OP_SIGN_EXTEND:
		return (struct value){ sign_extend(b.bits, op_source_size(op)),
				       unknown_upward(b.unknown) };
	default:
		return known((__u64)op->immediate << 32 | (__u32)op->displacement);
	}
}

INLINE struct value integer_execute(struct machine *m, const struct micro_op *op,
				    struct value address)
{
	struct value b = operand_b(m, op);

	if (op->opcode == OP_MOVE)
		return b;
	if (op->opcode >= OP_ADDRESS && op->opcode <= OP_CONSTANT)
		return move_data(m, op, b, address);

	struct value a = operand_a(m, op);
	struct value holds;

	switch (op->opcode) {
	case OP_ADD:
		return add(m, op, a, b, known(0));
	case OP_SUBTRACT:
		return subtract(m, op, a, b, known(0));
	case OP_AND:
		return logic(m, op, a.bits & b.bits, a.unknown | b.unknown);
	case OP_OR:
		return logic(m, op, a.bits | b.bits, a.unknown | b.unknown);
	case OP_XOR:
		return logic(m, op, a.bits ^ b.bits, a.unknown | b.unknown);
	case OP_SELECT:
		return select_value(condition(m, op), a, b);
	case OP_CONDITION:
		holds = condition(m, op);
		return (struct value){ holds.bits, is_nonzero(holds.unknown) };
	default:
		return shift(m, op, a, b);
	}
}
