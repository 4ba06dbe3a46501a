/* Carries, multiplication and division. */
#pragma once

#include "integer.h"

INLINE struct value multiply(struct machine *m, const struct micro_op *op, struct value a,
			     struct value b)
{
	bool is_signed = op->opcode != OP_MULTIPLY_HIGH;
	__u32 size = op_size(op);
	__u32 unknown = a.unknown | b.unknown;
	__u64 bottom = a.bits * b.bits;
	__u64 top = product_top(a.bits, b.bits, size, is_signed);
	__u64 top_if_it_fits = is_signed ? -(__u64)top_bit(bottom, size) & size_mask(size) : 0;

	flags_write(m, op, -is_nonzero(top ^ top_if_it_fits),
		    defined_if_known(FLAG_CARRY | FLAG_OVERFLOW, unknown));
	if (op->opcode == OP_MULTIPLY)
		return (struct value){ bottom, unknown_upward(unknown) };
	return (struct value){ top, all_if_any(unknown) };
}

/* BPF divides only unsigned 64-bit numbers, so a wider dividend gives an unknown result. */
INLINE int divide(struct machine *m, const struct micro_op *op, struct value low, struct value b)
{
	__u32 size = op_size(op);
	__u64 is_signed = op->opcode == OP_DIVIDE_SIGNED;
	struct value high = value_truncate(lane_read(m, LANE_RDX), size);
	__u64 dividend = size == 8 ? low.bits : high.bits << (8 * size & 63) | low.bits;
	__u64 dividend_sign = -(is_signed & top_bit(high.bits, size));
	__u64 divisor_sign = -(is_signed & top_bit(b.bits, size));
	bool is_wide = size == 8 && high.bits != -(is_signed & low.bits >> 63);

	flags_write(m, op, 0, 0);
	if ((low.unknown | high.unknown | b.unknown) || is_wide) {
		lane_write(m, LANE_TEMP, unknown_value());
		result_write(m, op, unknown_value());
		return WALK_GOES_ON;
	}
	dividend = with_sign(dividend, dividend_sign) & size_mask(size == 8 ? 8 : 2 * size);

	__u64 divisor = with_sign(b.bits, divisor_sign) & size_mask(size);
	__u64 quotient_sign = dividend_sign ^ divisor_sign;
	__u64 largest = (size_mask(size) >> is_signed) - quotient_sign;

	if (!divisor || dividend / divisor > largest)
		return WALK_FAULT;
	lane_write(m, LANE_TEMP, known(with_sign(dividend % divisor, dividend_sign)));
	result_write(m, op, known(with_sign(dividend / divisor, quotient_sign)));
	return WALK_GOES_ON;
}

GLOBAL int arithmetic_execute(struct machine *m)
{
	if (!m)
		return WALK_FAULT;

	const struct micro_op *op = &m->op;
	struct value a = operand_a(m, op);
	struct value b = operand_b(m, op);
	struct value carry = { m->flags & FLAG_CARRY, m->unknown_flags & FLAG_CARRY };

	switch (op->opcode) {
	case OP_ADD_CARRY:
		result_write(m, op, add(m, op, a, b, carry));
		return WALK_GOES_ON;
	case OP_SUBTRACT_BORROW:
		result_write(m, op, subtract(m, op, a, b, carry));
		return WALK_GOES_ON;
	case OP_DIVIDE:
	case OP_DIVIDE_SIGNED:
		return divide(m, op, a, b);
	default:
		result_write(m, op, multiply(m, op, a, b));
		return WALK_GOES_ON;
	}
}
