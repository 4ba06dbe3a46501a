/* Scalar floating point, true under every setting of MXCSR. */
#pragma once

#include "../float_range.h"
#include "operands.h"

GLOBAL int float_write_range(struct machine *m, __u64 inner, __u64 outer)
{
	if (!m)
		return WALK_FAULT;
	result_write(m, &m->op, range_value((struct range){ inner, outer }, op_size(&m->op)));
	return WALK_GOES_ON;
}

INLINE int float_write_unknown(struct machine *m)
{
	flags_write(m, &m->op, 0, 0);
	result_write(m, &m->op, unknown_value());
	return WALK_GOES_ON;
}

INLINE int float_arithmetic(struct machine *m, struct range a, struct range b)
{
	struct range result;

	if (!range_compute(m->op.opcode - OP_FLOAT_ADD, a, b, &result))
		return float_write_unknown(m);
	return float_write_range(m, result.inner, result.outer);
}

INLINE int float_compare(struct machine *m, __u32 order)
{
	const struct micro_op *op = &m->op;

	if (!order)
		return float_write_unknown(m);
	if (op->opcode == OP_FLOAT_COMPARE) {
		flags_write(m, op,
			    is_nonzero(order & (ORDER_LESS | ORDER_UNORDERED)) * FLAG_CARRY |
				    is_nonzero(order & (ORDER_EQUAL | ORDER_UNORDERED)) *
					    FLAG_ZERO |
				    is_nonzero(order & ORDER_UNORDERED) * FLAG_PARITY,
			    FLAGS_ALL);
	} else if (op->opcode == OP_FLOAT_TEST) {
		result_write(m, op, known(-is_nonzero(order & op->immediate)));
	} else {
		__u32 picks_a = op->opcode == OP_FLOAT_MINIMUM ? ORDER_LESS : ORDER_GREATER;

		result_write(m, op, lane_read(m, order == picks_a ? op->a : op->b));
	}
	return WALK_GOES_ON;
}

INLINE int float_from_integer(struct machine *m, struct value b)
{
	__s64 integer = sign_extend(b.bits, op_source_size(&m->op));
	__u64 sign = integer & DOUBLE_SIGN;
	__u64 digits = with_sign(integer, integer >> 63);

	if (b.unknown)
		return float_write_unknown(m);
	return float_write_range(m, double_pack(sign, digits, 0, 0, 0),
				 double_pack(sign, digits, 0, 0, 1));
}

/* What does not fit in `size` bytes becomes the most negative integer. */
INLINE __u64 truncate_to_integer(__u64 number, __u32 size)
{
	__s64 exponent = exponent_of(number);

	if (exponent < 0)
		return 0;
	if (exponent >= 8 * (__s64)size - 1)
		return DOUBLE_SIGN >> spare_bits(size);
	return with_sign(mantissa_of(number) << GUARD_BITS >> ((63 - exponent) & 63),
			 (__s64)number >> 63);
}

INLINE int float_convert(struct machine *m, struct range b)
{
	const struct micro_op *op = &m->op;

	if (op->opcode == OP_FLOAT_TRUNCATE) {
		__u64 inner = truncate_to_integer(b.inner, op_size(op));
		__u64 outer = truncate_to_integer(b.outer, op_size(op));

		result_write(m, op, (struct value){ inner, -is_nonzero(inner ^ outer) });
		return WALK_GOES_ON;
	}
	if (!is_finite(b))
		return float_write_unknown(m);
	if (op->opcode == OP_FLOAT_RESIZE)
		return float_write_range(m, b.inner, b.outer);
	return float_write_range(m, double_round(b.inner, op->immediate),
				 double_round(b.outer, op->immediate));
}

GLOBAL int float_execute(struct machine *m)
{
	if (!m)
		return WALK_FAULT;

	const struct micro_op *op = &m->op;
	struct range a, b;

	if (op->opcode == OP_FLOAT_FROM_INTEGER)
		return float_from_integer(m, operand_b(m, op));
	if (!range_of(operand_b(m, op), op_source_size(op), &b))
		return float_write_unknown(m);
	if (op->opcode >= OP_FLOAT_RESIZE)
		return float_convert(m, b);
	if (!range_of(operand_a(m, op), op_size(op), &a))
		return float_write_unknown(m);
	if (op->opcode <= OP_FLOAT_DIVIDE)
		return float_arithmetic(m, a, b);
	return float_compare(m, float_order(a, b));
}
