/*
 * Scalar floating point, true under every setting of MXCSR, which BPF cannot read.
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

/* Writes what all numbers between two encodings have in common. */
GLOBAL int float_write_range(struct machine *m, __u64 inner, __u64 outer)
{
	if (!m)
		return WALK_FAULT;
	if (op_size(&m->op) == 4) {
		inner = single_from_double(inner, 0);
		outer = single_from_double(outer, 1);
	}

	struct value result = { inner, byte_mask((significant_bits(inner ^ outer) + 7) / 8) };

	if (inner == DOUBLE_FAILED || outer == DOUBLE_FAILED)
		result = unknown_value();
	result_write(m, &m->op, result);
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
	__u32 opcode = m->op.opcode;

	if (!is_finite(a) || !is_finite(b))
		return float_write_unknown(m);
	if (opcode == OP_FLOAT_SUBTRACT) {
		opcode = OP_FLOAT_ADD;
		b = (struct range){ b.inner ^ DOUBLE_SIGN, b.outer ^ DOUBLE_SIGN };
	}
	if (opcode == OP_FLOAT_ADD && magnitude(a.inner) < magnitude(b.inner)) {
		struct range larger = b;

		b = a;
		a = larger;
	}

	bool cancels = opcode == OP_FLOAT_ADD && ((a.inner ^ b.inner) & DOUBLE_SIGN);

	/* Even the sign of an exact zero depends on the rounding mode. */
	if (cancels && magnitude(a.inner) <= magnitude(b.outer))
		return float_write_unknown(m);
	/* In these, a larger `b` takes the result toward zero. */
	if (cancels || opcode == OP_FLOAT_DIVIDE)
		b = (struct range){ b.outer, b.inner };
	return float_write_range(m, double_compute(opcode, a.inner, b.inner, 0),
				 double_compute(opcode, a.outer, b.outer, 1));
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
