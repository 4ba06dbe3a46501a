/* The integer instructions that make up most of any program: sums, logic, shifts and choices. */
#pragma once

#include "operands.h"

#define SHIFT_ROTATE 3 /* follows enum shift_kind */

enum logic_kind {
	LOGIC_AND,
	LOGIC_OR,
	LOGIC_XOR,
	LOGIC_AND_INTO_FLAGS,
};

INLINE __u64 bits_shifted(__u64 bits, __u32 kind, __u32 count, __u32 size)
{
	if (kind == SHIFT_LEFT)
		return bits << count;
	if (kind == SHIFT_RIGHT_SIGNED)
		return sign_extend(bits, size) >> count;
	return bits >> count | (kind == SHIFT_ROTATE ? bits << ((8 * size - count) & 63) : 0);
}

GLOBAL __u32 unknown_shifted(__u32 unknown, __u32 kind, __u32 count, __u32 size)
{
	return unknown_of(bits_shifted(doubt_of(unknown), kind, count & 63, size));
}

/* `value` has `size` bytes, and `count` is below its width. */
INLINE struct value shifted(struct value value, __u32 kind, __u32 count, __u32 size)
{
	if (value.unknown)
		value.unknown = unknown_shifted(value.unknown, kind, count, size);
	value.bits = bits_shifted(value.bits, kind, count & 63, size);
	return value_truncate(value, size);
}

INLINE struct value sign_extended(struct value value, __u32 size)
{
	return (struct value){ sign_extend(value.bits, size),
			       value.unknown | -(value.unknown & (1U << size >> 1)) };
}

/* A register as the `option` and `amount` of an address or a sum have it. */
INLINE struct value extended(const struct machine *m, __u32 reg, __u32 option, __u32 amount)
{
	__u32 size = 1U << (option & 3);
	struct value value = general_read(m, reg, size);

	if (option & 4)
		value = sign_extended(value, size);
	return (struct value){ value.bits << amount, unknown_upward(value.unknown) };
}

/* `b` if `negates` is 0, or else all its bits flipped. */
INLINE struct value flipped_if(__u64 negates, struct value b)
{
	return (struct value){ b.bits ^ -negates, b.unknown };
}

INLINE struct value sum_of(struct value a, struct value b, struct value carry)
{
	return (struct value){ a.bits + b.bits + carry.bits,
			       unknown_upward(a.unknown | b.unknown | carry.unknown) };
}

INLINE __u32 zero_and_negative(__u64 bits, __u32 size)
{
	return (is_nonzero(bits << spare_bits(size)) ^ 1) * FLAG_ZERO |
	       top_bit(bits, size) * FLAG_NEGATIVE;
}

INLINE struct value flags_of_sum(struct value a, struct value b, struct value sum, __u32 size)
{
	__u64 carries = (a.bits & b.bits) | ((a.bits | b.bits) & ~sum.bits);
	__u64 overflows = (a.bits ^ sum.bits) & (b.bits ^ sum.bits);

	return (struct value){ zero_and_negative(sum.bits, size) |
				       top_bit(carries, size) * FLAG_CARRY |
				       top_bit(overflows, size) * FLAG_OVERFLOW,
			       sum.unknown & byte_mask(size) };
}

/* All forms of add and sub have `op` and `S` in the same bits. Only the latter's Rd is never sp. */
INLINE int add_or_subtract(struct machine *m, __u32 word, __u32 lane, struct value a,
			   struct value b, struct value carry)
{
	__u32 size = general_size(word);

	b = flipped_if(bit(word, 30), b);

	struct value sum = sum_of(a, b, carry);

	if (bit(word, 29)) {
		struct value flags = flags_of_sum(a, b, sum, size);

		flags_write(m, flags.bits, flags.unknown);
		lane = destination_lane(rd(word));
	}
	lane_write(m, lane, value_truncate(sum, size));
	return WALK_GOES_ON;
}

GLOBAL int add_immediate(struct machine *m, __u32 word)
{
	if (!m)
		return WALK_FAULT;
	return add_or_subtract(m, word, rd(word), lane_read(m, rn(word)),
			       known(field(word, 10, 12) << 12 * bit(word, 22)),
			       known(bit(word, 30)));
}

/* The second operand of a form with a shifted register. Its count must be below the width. */
INLINE struct value shifted_register(const struct machine *m, __u32 word)
{
	__u32 size = general_size(word), count = field(word, 10, 6);
	struct value value = general_read(m, rm(word), size);

	return count ? shifted(value, field(word, 22, 2), count, size) : value;
}

INLINE bool is_count_too_large(__u32 word)
{
	return matches(word, 0x80008000, 0x00008000);
}

GLOBAL int add_shifted(struct machine *m, __u32 word)
{
	if (!m || is_count_too_large(word) || field(word, 22, 2) == SHIFT_ROTATE)
		return WALK_UNSUPPORTED_INSTRUCTION;

	struct value b = shifted_register(m, word);

	return add_or_subtract(m, word, destination_lane(rd(word)), general_read(m, rn(word), 8), b,
			       known(bit(word, 30)));
}

GLOBAL int add_extended(struct machine *m, __u32 word)
{
	if (!m || field(word, 22, 2) || field(word, 10, 3) > 4)
		return WALK_UNSUPPORTED_INSTRUCTION;
	return add_or_subtract(m, word, rd(word), lane_read(m, rn(word)),
			       extended(m, rm(word), field(word, 13, 3), field(word, 10, 3)),
			       known(bit(word, 30)));
}

GLOBAL int add_with_carry(struct machine *m, __u32 word)
{
	if (!m)
		return WALK_FAULT;

	struct value carry = { m->flags / FLAG_CARRY & 1, m->unknown_flags / FLAG_CARRY & 1 };

	return add_or_subtract(m, word, destination_lane(rd(word)), general_read(m, rn(word), 8),
			       general_read(m, rm(word), 8), carry);
}

/* A known zero in one operand gives a known zero. That is how programs take fields from pointers.
 */
GLOBAL __u32 unknown_after_and(__u64 a, __u32 a_unknown, __u64 b, __u32 b_unknown)
{
	return (a_unknown | b_unknown) & (unknown_of(a) | a_unknown) & (unknown_of(b) | b_unknown);
}

INLINE int logic(struct machine *m, __u32 word, __u32 lane, struct value b)
{
	__u32 size = general_size(word), kind = field(word, 29, 2);
	struct value a = general_read(m, rn(word), 8);
	struct value result = { a.bits & b.bits, a.unknown | b.unknown };

	if (kind == LOGIC_OR)
		result.bits = a.bits | b.bits;
	else if (kind == LOGIC_XOR)
		result.bits = a.bits ^ b.bits;
	else if (result.unknown)
		result.unknown = unknown_after_and(a.bits, a.unknown, b.bits, b.unknown);
	result = value_truncate(result, size);
	if (kind == LOGIC_AND_INTO_FLAGS) {
		flags_write(m, zero_and_negative(result.bits, size), result.unknown);
		lane = destination_lane(rd(word));
	}
	lane_write(m, lane, result);
	return WALK_GOES_ON;
}

/* The immediate is a run of ones in an element of 2 to 64 bits, repeated and rotated. */
GLOBAL int logic_immediate(struct machine *m, __u32 word)
{
	__u32 ones = field(word, 10, 6);
	__u64 last_bit = fill_downward(bit(word, 22) << 6 | (ones ^ 63)) >> 1;

	if (!m || (ones & last_bit) == last_bit || bit(word, 22) > bit(word, 31))
		return WALK_UNSUPPORTED_INSTRUCTION;

	__u64 run = ~0ULL >> (63 - (ones & last_bit));
	__u64 runs = run * (~0ULL / (~0ULL >> (63 - last_bit)));

	return logic(m, word, rd(word),
		     known(bits_shifted(runs, SHIFT_ROTATE, field(word, 16, 6), 8)));
}

GLOBAL int logic_shifted(struct machine *m, __u32 word)
{
	if (!m || is_count_too_large(word))
		return WALK_UNSUPPORTED_INSTRUCTION;
	return logic(m, word, destination_lane(rd(word)),
		     flipped_if(bit(word, 21), shifted_register(m, word)));
}

/* adr and adrp. */
GLOBAL int form_address(struct machine *m, __u32 word)
{
	if (!m)
		return WALK_FAULT;

	__u64 distance = (__u64)signed_field(word, 5, 19) << 2 | field(word, 29, 2);
	__u32 unit = 12 * bit(word, 31);

	return general_write(m, rd(word), known(((m->bits[LANE_IP] >> unit) + distance) << unit),
			     8);
}

/* movn, movz and movk. */
GLOBAL int move_wide(struct machine *m, __u32 word)
{
	__u32 kind = field(word, 29, 2), byte = 2 * field(word, 21, 2);
	__u64 bits = (__u64)field(word, 5, 16) << 8 * byte;

	if (!m || kind == 1 || byte >= general_size(word))
		return WALK_UNSUPPORTED_INSTRUCTION;
	if (kind != 3)
		return result_write(m, word, known(kind ? bits : ~bits));

	struct value old = general_read(m, rd(word), 8);

	return result_write(m, word,
			    (struct value){ (old.bits & ~(0xffffULL << 8 * byte)) | bits,
					    old.unknown & ~(3U << byte) });
}

/* sbfm, bfm and ubfm: the field goes to the top of the lane, and from there to its place. */
GLOBAL int move_bit_field(struct machine *m, __u32 word)
{
	__u32 kind = field(word, 29, 2), width = 8 * general_size(word);
	__u32 rotation = field(word, 16, 6), top = field(word, 10, 6);

	if (!m || kind == 3 || bit(word, 22) != bit(word, 31) || (rotation | top) >= width)
		return WALK_UNSUPPORTED_INSTRUCTION;

	__u32 up = 63 - top, down = (up + rotation - ((top - rotation) >> 31) * width) & 63;
	struct value source = general_read(m, rn(word), 8);
	__u64 bits = source.bits << up, doubt = doubt_of(source.unknown) << up;

	if (!kind)
		return result_write(
			m, word,
			(struct value){ (__s64)bits >> down, unknown_of((__s64)doubt >> down) });

	struct value result = { bits >> down, unknown_of(doubt >> down) };

	if (kind == 1) {
		struct value old = general_read(m, rd(word), 8);
		__u64 kept = ~(~0ULL << up >> down);

		result.bits |= old.bits & kept;
		result.unknown |= old.unknown & unknown_of(kept);
	}
	return result_write(m, word, result);
}

/* extr, which is also ror. */
GLOBAL int extract(struct machine *m, __u32 word)
{
	__u32 size = general_size(word), count = field(word, 10, 6);

	if (!m || word & 0x60200000 || bit(word, 22) != bit(word, 31) || is_count_too_large(word))
		return WALK_UNSUPPORTED_INSTRUCTION;

	struct value low = general_read(m, rm(word), size), high = general_read(m, rn(word), size);

	return result_write(
		m, word,
		(struct value){ low.bits >> count | high.bits << 1 << ((8 * size - 1 - count) & 63),
				all_if_any(low.unknown | high.unknown) });
}

/* ccmn and ccmp. */
GLOBAL int compare_if(struct machine *m, __u32 word)
{
	if (!m)
		return WALK_FAULT;

	struct value a = general_read(m, rn(word), 8);
	struct value b = flipped_if(bit(word, 30),
				    bit(word, 11) ? known(rm(word)) : general_read(m, rm(word), 8));

	return flags_write_if(
		m, word,
		flags_of_sum(a, b, sum_of(a, b, known(bit(word, 30))), general_size(word)));
}

/* csel, csinc, csinv and csneg. */
GLOBAL int choose(struct machine *m, __u32 word)
{
	if (!m)
		return WALK_FAULT;

	struct value otherwise = flipped_if(bit(word, 30), general_read(m, rm(word), 8));

	if (bit(word, 10))
		otherwise = sum_of(otherwise, known(1), known(0));
	return result_write(m, word,
			    select_value(condition(m, field(word, 12, 4)), otherwise,
					 general_read(m, rn(word), 8)));
}
