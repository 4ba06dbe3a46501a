/* Scalar floating point in single and double precision, true in every mode that FPCR can set. */
#pragma once

#include "../float_range.h"
#include "operands.h"

/* Beyond enum float_rounding. */
#define ROUND_NEAREST_OR_AWAY 4
#define ROUND_BY_MODE 5

#define ROOT_BITS 56

/* 4 or 8 bytes, for an instruction that has bit 23 clear. The others are of half precision. */
INLINE __u32 float_size(__u32 word)
{
	return 4U << bit(word, 22);
}

INLINE struct value float_read(const struct machine *m, __u32 word, __u32 reg)
{
	return element_read(m, vector_lane(reg), 0, float_size(word));
}

INLINE bool range_read(const struct machine *m, __u32 word, __u32 reg, struct range *range)
{
	return range_of(float_read(m, word, reg), float_size(word), range);
}

GLOBAL int range_write(struct machine *m, __u32 reg, __u64 inner, __u64 outer, __u32 size)
{
	if (!m)
		return WALK_FAULT;
	return scalar_write(m, reg, range_value((struct range){ inner, outer }, size), size);
}

INLINE int float_write(struct machine *m, __u32 word, struct range range)
{
	return range_write(m, rd(word), range.inner, range.outer, float_size(word));
}

/* The fields `rmode` and `opcode` count upward before downward. */
INLINE __u32 rounding_of(__u32 encoded)
{
	return (encoded & 4) | (encoded & 1) << 1 | (encoded & 2) >> 1;
}

/* To a whole number. Where the mode decides, `outward` picks one of the two results. */
GLOBAL __u64 double_whole(__u64 number, __u32 rounding, int outward)
{
	if (rounding == ROUND_BY_MODE)
		rounding = !outward ? ROUND_TO_ZERO : number & DOUBLE_SIGN ? ROUND_DOWN : ROUND_UP;
	if (rounding != ROUND_NEAREST_OR_AWAY)
		return double_round(number, rounding);

	__s64 exponent = exponent_of(number);

	if (exponent >= DOUBLE_FRACTION_BITS)
		return number;
	if (exponent < 0)
		return (number & DOUBLE_SIGN) | (exponent == -1 ? DOUBLE_ONE : 0);

	__u64 unit = DOUBLE_SMALLEST_NORMAL >> exponent;

	return (number + unit / 2) & -unit;
}

/* Of a positive number, a bit at a time. */
GLOBAL __u64 double_root(__u64 number, __u64 outward)
{
	__u64 is_odd = exponent_of(number) & 1;
	__u64 digits = mantissa_of(number) << (GUARD_BITS - 1 + is_odd);
	__u64 root = 0, remainder = 0;

	NO_UNROLL
	for (int i = 0; i < ROOT_BITS; i++, digits <<= 2) {
		__u64 trial = root << 2 | 1;

		remainder = remainder << 2 | digits >> 62;

		__u64 fits = (trial - remainder - 1) >> 63;

		OPAQUE(fits);
		remainder -= trial * fits;
		root = root << 1 | fits;
	}
	return double_pack(0, root, (exponent_of(number) >> 1) - (ROOT_BITS - 1), remainder,
			   outward);
}

/* fmov, fabs, fneg, fsqrt, fcvt and frint. */
GLOBAL int float_from_one(struct machine *m, __u32 word)
{
	enum {
		MOVE = 0,
		ABSOLUTE = 1,
		NEGATE = 2,
		ROOT = 3,
		TO_SINGLE = 4,
		TO_DOUBLE = 5,
		FIRST_ROUNDING = 8,
		LAST_FIXED_ROUNDING = 12,
		ROUND_EXACTLY = 14,
		ROUND_QUIETLY = 15
	};
	__u32 opcode = field(word, 15, 6), size = float_size(word);
	struct range a;

	if (!m)
		return WALK_FAULT;
	if (opcode <= NEGATE) {
		struct value value = float_read(m, word, rn(word));
		__u64 sign = DOUBLE_SIGN >> spare_bits(size);

		value.bits ^= opcode == NEGATE ? sign : opcode == ABSOLUTE ? value.bits & sign : 0;
		return scalar_write(m, rd(word), value, size);
	}
	if (!range_read(m, word, rn(word), &a) || !is_finite(a))
		return vector_forget(m, word);
	if (opcode == ROOT && !magnitude(a.outer))
		return float_write(m, word, a);
	if (opcode == ROOT && !(a.inner & DOUBLE_SIGN))
		return float_write(
			m, word,
			(struct range){ double_root(a.inner, 0), double_root(a.outer, 1) });
	if (opcode == (size == 8 ? TO_SINGLE : TO_DOUBLE))
		return range_write(m, rd(word), a.inner, a.outer, 12 - size);
	if (opcode < FIRST_ROUNDING || opcode > ROUND_QUIETLY ||
	    (opcode > LAST_FIXED_ROUNDING && opcode < ROUND_EXACTLY))
		return vector_forget(m, word);

	__u32 rounding = opcode >= ROUND_EXACTLY ? ROUND_BY_MODE : rounding_of(opcode);

	return float_write(m, word,
			   (struct range){ double_whole(a.inner, rounding, false),
					   double_whole(a.outer, rounding, true) });
}

/* An enum float_order of Rn to the register whose first lane is given, or 0 if it is open. */
GLOBAL __u32 float_order_to(struct machine *m, __u32 word, __u32 lane)
{
	struct range a, b;

	if (!m || !range_read(m, word, rn(word), &a) ||
	    !range_of(element_read(m, lane, 0, float_size(word)), float_size(word), &b))
		return 0;
	return float_order(a, b);
}

/* fmax, fmin, fmaxnm and fminnm. They differ for NaNs and zeros, which stay unknown. */
INLINE int float_pick(struct machine *m, __u32 word)
{
	__u32 order = float_order_to(m, word, vector_lane(rm(word)));
	struct value a = float_read(m, word, rn(word)), b = float_read(m, word, rm(word));

	if (!(order & (ORDER_LESS | ORDER_GREATER)) && !(order == ORDER_EQUAL && a.bits == b.bits))
		return vector_forget(m, word);
	return scalar_write(m, rd(word), (order == ORDER_LESS) == bit(word, 12) ? a : b,
			    float_size(word));
}

/* fmul, fdiv, fadd, fsub and fnmul. */
GLOBAL int float_from_two(struct machine *m, __u32 word)
{
	enum {
		FIRST_PICK = 4,
		NEGATED_PRODUCT = 8
	};
	__u32 opcode = field(word, 12, 4);
	struct range a, b, result;

	if (!m)
		return WALK_FAULT;
	if (opcode >= FIRST_PICK && opcode < NEGATED_PRODUCT)
		return float_pick(m, word);
	if (opcode > NEGATED_PRODUCT || !range_read(m, word, rn(word), &a) ||
	    !range_read(m, word, rm(word), &b))
		return vector_forget(m, word);
	a.inner ^= (__u64)bit(opcode, 3) << 63;
	a.outer ^= (__u64)bit(opcode, 3) << 63;
	if (!range_compute((opcode & 3) ^ FLOAT_MULTIPLY, a, b, &result))
		return vector_forget(m, word);
	return float_write(m, word, result);
}

/* Adds Ra to a product, which is a range since it has not been rounded. */
GLOBAL int float_add_to_product(struct machine *m, __u32 word, __u64 inner, __u64 outer)
{
	struct range addend, result;

	if (!m)
		return WALK_FAULT;
	if (exponent_of(inner) != exponent_of(outer) || !range_read(m, word, ra(word), &addend) ||
	    !range_compute(bit(word, 21) ? FLOAT_SUBTRACT : FLOAT_ADD,
			   (struct range){ inner, outer }, addend, &result))
		return vector_forget(m, word);
	return float_write(m, word, result);
}

/* fmadd, fmsub, fnmadd and fnmsub. */
GLOBAL int float_multiply_add(struct machine *m, __u32 word)
{
	struct range a, b, product;

	if (!m)
		return WALK_FAULT;
	if (!range_read(m, word, rn(word), &a) || !range_read(m, word, rm(word), &b) ||
	    !range_compute(FLOAT_MULTIPLY, a, b, &product))
		return vector_forget(m, word);
	if (bit(word, 21) != bit(word, 15))
		product = range_negated(product);
	return float_add_to_product(m, word, product.inner, product.outer);
}

INLINE struct value flags_of_order(struct machine *m, __u32 word, __u32 lane)
{
	__u32 order = bit(word, 23) ? 0 : float_order_to(m, word, lane);

	return (struct value){ is_nonzero(order & ORDER_LESS) * FLAG_NEGATIVE |
				       is_nonzero(order & ORDER_EQUAL) * FLAG_ZERO |
				       is_nonzero(order & ~ORDER_LESS) * FLAG_CARRY |
				       is_nonzero(order & ORDER_UNORDERED) * FLAG_OVERFLOW,
			       !order };
}

/* fcmp, fccmp and their signalling forms. */
GLOBAL int float_compare(struct machine *m, __u32 word)
{
	bool is_conditional = bit(word, 10), is_with_zero = !is_conditional && bit(word, 3);

	if (!m || (is_with_zero && rm(word)))
		return WALK_UNSUPPORTED_INSTRUCTION;

	struct value flags =
		flags_of_order(m, word, is_with_zero ? LANE_ZERO : vector_lane(rm(word)));

	return is_conditional ? flags_write_if(m, word, flags)
			      : flags_write(m, flags.bits, flags.unknown);
}

/* Writes integer * 2 ** -scale to Rd. */
GLOBAL int float_from_integer(struct machine *m, __u32 word, __u64 integer, int is_signed,
			      __u32 scale)
{
	__u64 sign = is_signed ? integer & DOUBLE_SIGN : 0;
	__u64 digits = with_sign(integer, (__s64)sign >> 63);

	if (!m)
		return WALK_FAULT;
	return float_write(m, word,
			   (struct range){ double_pack(sign, digits, -(__s64)scale, 0, 0),
					   double_pack(sign, digits, -(__s64)scale, 0, 1) });
}

INLINE int convert_from_integer(struct machine *m, __u32 word, struct value integer, __u32 size,
				bool is_signed, __u32 scale)
{
	if (integer.unknown)
		return vector_forget(m, word);
	return float_from_integer(m, word,
				  is_signed ? (__u64)sign_extend(integer.bits, size) : integer.bits,
				  is_signed, scale);
}

/* Truncates number * 2 ** scale. What does not fit in `size` bytes becomes the nearest that does.
 */
GLOBAL __u64 double_saturate(__u64 number, __u32 scale, __u32 size, __u32 is_signed)
{
	__s64 exponent = exponent_of(number) + scale;
	__u64 is_negative = number >> 63;

	if (exponent < 0 || is_negative > is_signed)
		return 0;
	if (exponent >= 8 * (__s64)size - is_signed)
		return (size_mask(size) >> (is_signed & 1)) + is_negative;
	return with_sign(mantissa_of(number) << GUARD_BITS >> ((63 - exponent) & 63), -is_negative);
}

/* From Rn. With a scale, `rounding` must be toward zero. */
INLINE struct value convert_to_integer(const struct machine *m, __u32 word, __u32 size,
				       bool is_signed, __u32 rounding, __u32 scale)
{
	struct range a;

	if (!range_read(m, word, rn(word), &a) || !is_finite(a))
		return unknown_value();
	if (!scale)
		a = (struct range){ double_whole(a.inner, rounding, false),
				    double_whole(a.outer, rounding, true) };

	__u64 inner = double_saturate(a.inner, scale, size, is_signed);

	return (struct value){ inner,
			       all_if_any(is_nonzero(
				       inner ^ double_saturate(a.outer, scale, size, is_signed))) };
}

/* scvtf, ucvtf and fcvt to an integer, with a general register on one side. */
GLOBAL int float_convert(struct machine *m, __u32 word)
{
	enum {
		TO_INTEGER,
		FROM_INTEGER,
		TO_NEAREST_OR_AWAY
	};
	__u32 kind = field(word, 17, 2), rounding = rounding_of(field(word, 19, 2));
	__u32 size = general_size(word), scale = bit(word, 21) ? 0 : 64 - field(word, 10, 6);
	bool is_signed = !bit(word, 16), is_half = bit(word, 23);

	if (!m || kind > TO_NEAREST_OR_AWAY || (kind != TO_INTEGER && rounding) ||
	    scale > 8 * size || (scale && kind != FROM_INTEGER && rounding != ROUND_TO_ZERO))
		return WALK_UNSUPPORTED_INSTRUCTION;
	if (kind == FROM_INTEGER)
		return convert_from_integer(
			m, word, is_half ? unknown_value() : general_read(m, rn(word), size), size,
			is_signed, scale);
	if (is_half)
		return result_write(m, word, unknown_value());
	return result_write(m, word,
			    convert_to_integer(m, word, size, is_signed,
					       kind ? ROUND_NEAREST_OR_AWAY : rounding, scale));
}

/* scvtf, ucvtf, fcvtzs and fcvtzu, with the integer in a vector register. */
GLOBAL int float_convert_in_place(struct machine *m, __u32 word)
{
	__u32 size = float_size(word);
	bool is_signed = !bit(word, 29);

	if (!m)
		return WALK_FAULT;
	if (!bit(word, 23))
		return convert_from_integer(m, word, float_read(m, word, rn(word)), size, is_signed,
					    0);
	return scalar_write(m, rd(word),
			    convert_to_integer(m, word, size, is_signed, ROUND_TO_ZERO, 0), size);
}

/* The number that an immediate of eight bits stands for. */
INLINE __u64 float_immediate(__u32 encoded, __u32 size)
{
	__u64 exponent = DOUBLE_BIAS - 3 + (field(encoded, 4, 3) ^ 4);
	__u64 number = (__u64)bit(encoded, 7) << 63 | exponent << DOUBLE_FRACTION_BITS |
		       (__u64)field(encoded, 0, 4) << (DOUBLE_FRACTION_BITS - 4);

	return size == 4 ? single_from_double(number, 0) : number;
}

/* fmov with a general register on one side, and perhaps a vector's upper half on the other. */
INLINE int float_move_general(struct machine *m, __u32 word)
{
	__u32 size = general_size(word), byte = 8 * bit(word, 19);

	if (!bit(word, 16))
		return result_write(m, word, element_read(m, vector_lane(rn(word)), byte, size));
	if (byte)
		return vector_insert(m, vector_lane(rd(word)), byte, size,
				     general_read(m, rn(word), size));
	return scalar_write(m, rd(word), general_read(m, rn(word), size), size);
}

GLOBAL int float_execute(struct machine *m, __u32 word)
{
	__u32 size = float_size(word);

	if (!m)
		return WALK_FAULT;
	if (matches(word, 0xfffefc00, 0x1e260000) || matches(word, 0xfffefc00, 0x9e660000) ||
	    matches(word, 0xfffefc00, 0x9eae0000))
		return float_move_general(m, word);
	if (bit(word, 29) || field(word, 22, 2) == 2)
		return WALK_UNSUPPORTED_INSTRUCTION;
	if (matches(word, 0x01200000, 0) || matches(word, 0x0120fc00, 0x00200000))
		return float_convert(m, word);
	if (matches(word, 0x8120fc07, 0x00202000) || matches(word, 0x81200c00, 0x00200400))
		return float_compare(m, word);
	/* A later extension may put more here that writes to general registers or flags. */
	if (bit(word, 31) || (matches(word, 0x01001c00, 0) && !matches(word, 0x6000, 0x4000)))
		return WALK_UNSUPPORTED_INSTRUCTION;
	if (bit(word, 23))
		return vector_forget(m, word);
	if (bit(word, 24))
		return float_multiply_add(m, word);
	if (matches(word, 0x0c00, 0x0800))
		return float_from_two(m, word);
	if (matches(word, 0x0c00, 0x0c00)) /* fcsel */
		return scalar_write(m, rd(word),
				    select_value(condition(m, field(word, 12, 4)),
						 float_read(m, word, rm(word)),
						 float_read(m, word, rn(word))),
				    size);
	if (!bit(word, 12))
		return float_from_one(m, word);
	if (rn(word))
		return WALK_UNSUPPORTED_INSTRUCTION;
	return scalar_write(m, rd(word), known(float_immediate(field(word, 13, 8), size)), size);
}
