/* The rarer integer instructions: products, quotients, checksums, and counting and reversing bits.
 */
#pragma once

#include "integer.h"
#include "pointers.h"

/* Reflected, as the instructions use them. */
#define CRC32_POLYNOMIAL 0xedb88320
#define CRC32C_POLYNOMIAL 0x82f63b78

/* madd and msub, their long forms, smulh and umulh. */
GLOBAL int multiply(struct machine *m, __u32 word)
{
	enum {
		SAME_SIZE,
		LONG,
		HIGH
	};
	__u32 kind = field(word, 21, 2), is_signed = !bit(word, 23), subtracts = bit(word, 15);

	if (!m || kind > HIGH || (kind == SAME_SIZE ? !is_signed : !bit(word, 31)) ||
	    (kind == HIGH && (subtracts || ra(word) != REGISTER_31)))
		return WALK_UNSUPPORTED_INSTRUCTION;

	__u32 option = kind == LONG ? 2 | is_signed << 2 : 3;
	struct value a = extended(m, rn(word), option, 0), b = extended(m, rm(word), option, 0);
	__u32 unknown = a.unknown | b.unknown;

	if (kind == HIGH)
		return result_write(m, word,
				    (struct value){ product_top(a.bits, b.bits, 8, is_signed),
						    all_if_any(unknown) });

	struct value product = { with_sign(a.bits * b.bits, -(__u64)subtracts), unknown };

	return result_write(m, word, sum_of(general_read(m, ra(word), 8), product, known(0)));
}

/* Division never traps: by zero, it gives zero. */
INLINE __u64 quotient(__u64 a, __u64 b, __u32 size, __u32 is_signed)
{
	__u64 a_sign = -(__u64)(is_signed & top_bit(a, size));
	__u64 b_sign = -(__u64)(is_signed & top_bit(b, size));

	if (!b)
		return 0;
	return with_sign((with_sign(a, a_sign) & size_mask(size)) /
				 (with_sign(b, b_sign) & size_mask(size)),
			 a_sign ^ b_sign);
}

GLOBAL __u64 crc_add_byte(__u64 crc, __u64 polynomial)
{
	for (int i = 0; i < 8; i++)
		crc = crc >> 1 ^ (crc & 1) * polynomial;
	return crc;
}

INLINE int checksum(struct machine *m, __u32 word)
{
	__u32 size = 1U << field(word, 10, 2);
	struct value crc = general_read(m, rn(word), 4), data = general_read(m, rm(word), size);

	if ((size == 8) != bit(word, 31))
		return WALK_UNSUPPORTED_INSTRUCTION;
	crc.bits ^= data.bits;
	NO_UNROLL
	for (__u32 byte = 0; byte < 8 && bit(byte_mask(size), byte); byte++)
		crc.bits = crc_add_byte(crc.bits,
					bit(word, 12) ? CRC32C_POLYNOMIAL : CRC32_POLYNOMIAL);
	return general_write(m, rd(word),
			     (struct value){ crc.bits, all_if_any(crc.unknown | data.unknown) }, 4);
}

GLOBAL int compute_from_two(struct machine *m, __u32 word)
{
	if (!m)
		return WALK_FAULT;

	__u32 size = general_size(word);
	struct value a = general_read(m, rn(word), size), b = general_read(m, rm(word), size);

	if (matches(word, 0xf800, 0x0800)) /* udiv, sdiv */
		return result_write(m, word,
				    (struct value){ quotient(a.bits, b.bits, size, bit(word, 10)),
						    all_if_any(a.unknown | b.unknown) });
	if (matches(word, 0xf000, 0x2000)) { /* lslv, lsrv, asrv, rorv */
		a = shifted(a, field(word, 10, 2), b.bits & (8 * size - 1), size);
		return result_write(
			m, word, (struct value){ a.bits, a.unknown | all_if_any(b.unknown & 1) });
	}
	if (matches(word, 0xe000, 0x4000))
		return checksum(m, word);
	if (matches(word, 0x8000fc00, 0x80003000)) /* pacga */
		return result_write(m, word, (struct value){ 0, 0xf0 });
	return WALK_UNSUPPORTED_INSTRUCTION;
}

/* Reverses the order of the units in each container. Both widths are in bits, and powers of two. */
GLOBAL __u64 bits_reversed(__u64 bits, __u32 unit, __u32 container)
{
	__u64 low_halves = 0xffffffff;

	for (__u32 half = 32; half; half /= 2, low_halves ^= low_halves << half) {
		__u64 swapped = (bits ^ bits >> half) & low_halves;

		/* The difference has a bit for each width of halves that change places. */
		swapped &= -is_nonzero((container - unit) & half);
		bits ^= swapped | swapped << half;
	}
	return bits;
}

INLINE struct value reversed(struct value value, __u32 unit, __u32 container)
{
	if (value.unknown)
		value.unknown = unknown_of(bits_reversed(doubt_of(value.unknown), unit, container));
	value.bits = bits_reversed(value.bits, unit, container);
	return value;
}

/* What lies below the first one does not matter. String functions count on that. */
INLINE struct value leading_zeros(struct value value, __u32 size)
{
	__u64 doubt = doubt_of(value.unknown);
	__u64 from_first_one = fill_downward(value.bits & ~doubt);

	return (struct value){ 8ULL * size - count_bits(from_first_one),
			       is_nonzero(doubt & ~from_first_one) };
}

GLOBAL int compute_from_one(struct machine *m, __u32 word)
{
	if (!m)
		return WALK_FAULT;

	__u32 size = general_size(word), opcode = field(word, 10, 6);
	struct value a = general_read(m, rn(word), size);

	if (!opcode) /* rbit */
		return result_write(m, word, reversed(a, 1, 8 * size));
	if (opcode <= 3 && 1U << opcode <= size) /* rev16, rev32, rev */
		return result_write(m, word, reversed(a, 8, 8 << opcode));
	if (opcode == 4) /* clz */
		return result_write(m, word, leading_zeros(a, size));
	if (opcode != 5)
		return WALK_UNSUPPORTED_INSTRUCTION;

	/* cls */
	__u64 changes = ((a.bits ^ a.bits << 1) | 1) & size_mask(size);

	return result_write(
		m, word,
		(struct value){ 8ULL * size - significant_bits(changes), is_nonzero(a.unknown) });
}

/* pacia, autia, xpaci and their like. Those from 8 on have no modifier. */
INLINE int sign_or_authenticate(struct machine *m, __u32 word)
{
	__u32 opcode = field(word, 10, 6);

	if (opcode > 17 || (opcode >= 8 && rn(word) != REGISTER_31))
		return WALK_UNSUPPORTED_INSTRUCTION;
	return pointer_convert(m, destination_lane(rd(word)), source_lane(rd(word)),
			       !(opcode & 20));
}
