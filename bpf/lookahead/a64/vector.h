/*
 * Advanced SIMD on integers. The interrupted vector registers are out of BPF's reach, so they start
 * unknown, and become known as the walk loads them.
 *
 * Each function takes one class of encodings, with Rn and Rm already on the bench. Scalar forms,
 * which have bit 28 set, work on the first element alone.
 */
#pragma once

#include "float.h"
#include "workbench.h"

INLINE bool is_scalar(__u32 word)
{
	return bit(word, 28);
}

INLINE bool is_quad(__u32 word)
{
	return bit(word, 30);
}

INLINE bool is_unsigned(__u32 word)
{
	return bit(word, 29);
}

INLINE __u32 element_log2(__u32 word)
{
	return field(word, 22, 2);
}

INLINE __u32 vector_size(__u32 word)
{
	return 8U << (is_quad(word) - is_scalar(word));
}

/* Elements of 8 bytes come in twos, or as a scalar. Most instructions have no other scalars. */
INLINE bool is_arrangement(__u32 word, __u32 size_log2)
{
	return size_log2 == 3 ? is_quad(word) : !is_scalar(word);
}

INLINE int vector_finish(struct machine *m, __u32 word)
{
	return bench_give(m, rd(word), vector_size(word));
}

/* Halves the size of each element, into Rd's lower half or, for a second form, its upper one. */
INLINE int vector_finish_narrow(struct machine *m, __u32 word, __u32 size_log2)
{
	bench_unzip(m, size_log2);
	if (is_quad(word)) {
		bench_move(m, OPERAND_A + 1, OPERAND_A);
		bench_take(m, OPERAND_B, vector_lane(rd(word)));
		bench_move(m, OPERAND_A, OPERAND_B);
	}
	return vector_finish(m, word);
}

/* Where `choice` has a one, takes the bit of `a`, and elsewhere that of `b`. */
INLINE struct value bits_chosen(struct value choice, struct value a, struct value b)
{
	return (struct value){ (a.bits & choice.bits) | (b.bits & ~choice.bits),
			       choice.unknown | (a.unknown & unknown_of(choice.bits)) |
				       (b.unknown & unknown_of(~choice.bits)) };
}

/* and, bic, orr, orn, eor, bsl, bit and bif, on one lane. */
GLOBAL int vector_logic_lane(struct machine *m, __u32 word, __u32 lane)
{
	enum {
		AND = 0,
		OR = 2,
		XOR = 4,
		SELECT = 5
	};

	if (!m)
		return WALK_FAULT;

	struct value old = lane_read(m, vector_lane(rd(word)) + lane), result;
	struct value a = lane_read(m, vector_lane(rn(word)) + lane),
		     b = lane_read(m, vector_lane(rm(word)) + lane);
	__u32 kind = is_unsigned(word) << 2 | element_log2(word);
	struct value flipped = flipped_if(kind & 1, b);

	if (kind < OR)
		result = (struct value){ a.bits & flipped.bits,
					 unknown_after_and(a.bits, a.unknown, flipped.bits,
							   b.unknown) };
	else if (kind < XOR)
		result = (struct value){ a.bits | flipped.bits, a.unknown | b.unknown };
	else if (kind == XOR)
		result = (struct value){ a.bits ^ b.bits, a.unknown | b.unknown };
	else
		result = kind == SELECT ? bits_chosen(old, a, b) : bits_chosen(flipped, a, old);
	lane_write(m, LANE_TEMP + lane, result);
	return WALK_GOES_ON;
}

INLINE int vector_logic(struct machine *m, __u32 word)
{
	vector_logic_lane(m, word, 0);
	vector_logic_lane(m, word, 1);
	return vector_copy(m, vector_lane(rd(word)), LANE_TEMP, vector_size(word));
}

#define SIGNED_OR_NOT(combination) { (combination) | COMBINE_SIGNED, combination }

/* For the class "three same", by `opcode` and `U`. */
#define FIRST_PAIRWISE 20
#define OPCODES_OF_8_BYTES (7U << 5 | 3U << 16 | 1U << 23)
static const __u8 same_combinations[32][2] = {
	[5] = { COMBINE_NOTHING, COMBINE_SUBTRACT_TO_ZERO },
	[6] = SIGNED_OR_NOT(COMBINE_GREATER),
	[7] = SIGNED_OR_NOT(COMBINE_AT_LEAST),
	[12] = SIGNED_OR_NOT(COMBINE_MAXIMUM),
	[13] = SIGNED_OR_NOT(COMBINE_MINIMUM),
	[14] = SIGNED_OR_NOT(COMBINE_DISTANCE),
	[16] = { COMBINE_ADD, COMBINE_SUBTRACT },
	[17] = { COMBINE_SHARE_BITS, COMBINE_EQUAL },
	[19] = { COMBINE_MULTIPLY, COMBINE_NOTHING },
	[20] = SIGNED_OR_NOT(COMBINE_MAXIMUM),
	[21] = SIGNED_OR_NOT(COMBINE_MINIMUM),
	[23] = { COMBINE_ADD, COMBINE_NOTHING },
};

GLOBAL int vector_three_same(struct machine *m, __u32 word)
{
	__u32 opcode = field(word, 11, 5), size_log2 = element_log2(word);
	__u32 combination = same_combinations[MASKED(opcode, 31)][MASKED(is_unsigned(word), 1)];

	if (!m)
		return WALK_FAULT;
	if (opcode == 3 && !is_scalar(word))
		return vector_logic(m, word);
	if (combination == COMBINE_NOTHING || !is_arrangement(word, size_log2) ||
	    (size_log2 == 3 && !bit(OPCODES_OF_8_BYTES, opcode)) ||
	    (opcode >= FIRST_PAIRWISE && is_scalar(word)))
		return vector_forget(m, word);
	if (opcode >= FIRST_PAIRWISE) {
		if (!is_quad(word))
			bench_join_halves(m);
		bench_unzip(m, size_log2);
	}
	bench_combine(m, combination, size_log2);
	return vector_finish(m, word);
}

/* saddl, saddw, ssubl, ssubw, smull and their unsigned forms; addhn and subhn. */
GLOBAL int vector_three_different(struct machine *m, __u32 word)
{
	enum {
		ADD_NARROW = 4,
		SUBTRACT_NARROW = 6,
		MULTIPLY = 12
	};
	__u32 opcode = field(word, 12, 4), size_log2 = element_log2(word);
	__u32 combination = opcode == MULTIPLY ? COMBINE_MULTIPLY : COMBINE_ADD + bit(opcode, 1);
	bool narrows = (opcode == ADD_NARROW || opcode == SUBTRACT_NARROW) && !is_unsigned(word);

	if (!m)
		return WALK_FAULT;
	if (size_log2 == 3 || (opcode >= ADD_NARROW && opcode != MULTIPLY && !narrows))
		return vector_forget(m, word);
	if (narrows) {
		bench_combine(m, combination, size_log2 + 1);
		bench_shift(m, OPERAND_A, SHIFT_RIGHT, 8U << size_log2, size_log2 + 1);
		return vector_finish_narrow(m, word, size_log2);
	}
	if (!(opcode & 1))
		bench_widen(m, OPERAND_A, is_quad(word), size_log2, !is_unsigned(word));
	bench_widen(m, OPERAND_B, is_quad(word), size_log2, !is_unsigned(word));
	bench_combine(m, combination, size_log2 + 1);
	return bench_give(m, rd(word), 16);
}

/* The comparisons with zero, abs and neg. */
INLINE int vector_with_zero(struct machine *m, __u32 word, __u32 combination, bool zero_is_first)
{
	if (!is_arrangement(word, element_log2(word)))
		return vector_forget(m, word);
	if (zero_is_first)
		bench_take(m, OPERAND_B, vector_lane(rn(word)));
	bench_take(m, zero_is_first ? OPERAND_A : OPERAND_B, LANE_ZERO);
	bench_combine(m, combination | COMBINE_SIGNED, element_log2(word));
	return vector_finish(m, word);
}

/* The class "two-register miscellaneous". */
GLOBAL int vector_from_one(struct machine *m, __u32 word)
{
	enum {
		U = 32,
		REV64 = 0,
		REV32 = U,
		REV16 = 1,
		SADDLP = 2,
		CNT = 5,
		NOT = U | 5,
		CMGT = 8,
		CMGE = U | 8,
		CMEQ = 9,
		CMLE = U | 9,
		CMLT = 10,
		ABS = 11,
		NEG = U | 11,
		XTN = 18
	};
	__u32 opcode = is_unsigned(word) * U | field(word, 12, 5), size_log2 = element_log2(word);
	__u32 container = opcode == REV64 ? 64 : opcode == REV32 ? 32 : opcode == REV16 ? 16 : 0;

	if (!m)
		return WALK_FAULT;
	if (opcode == CMGT || opcode == CMLT)
		return vector_with_zero(m, word, COMBINE_GREATER, opcode == CMLT);
	if (opcode == CMGE || opcode == CMLE)
		return vector_with_zero(m, word, COMBINE_AT_LEAST, opcode == CMLE);
	if (opcode == CMEQ || opcode == ABS)
		return vector_with_zero(m, word, opcode == ABS ? COMBINE_DISTANCE : COMBINE_EQUAL,
					false);
	if (opcode == NEG)
		return vector_with_zero(m, word, COMBINE_SUBTRACT, true);
	if (is_scalar(word) || size_log2 == 3)
		return vector_forget(m, word);
	if (opcode == XTN)
		return vector_finish_narrow(m, word, size_log2);
	if (8U << size_log2 < container) {
		bench_reverse(m, 8U << size_log2, container);
	} else if (opcode % U == SADDLP) {
		bench_add_neighbors(m, size_log2, !is_unsigned(word));
	} else if (opcode == CNT && !size_log2) {
		bench_take(m, OPERAND_B, LANE_ZERO);
		bench_combine(m, COMBINE_COUNT_BITS, 0);
	} else if (opcode == NOT && !size_log2) {
		m->bench.planes[PLANE_BITS][0] ^= ~0ULL;
		m->bench.planes[PLANE_BITS][1] ^= ~0ULL;
	} else {
		return vector_forget(m, word);
	}
	return vector_finish(m, word);
}

/* Combines neighbors until one element is left of `a`, which has 16 or 8 bytes. */
GLOBAL int vector_reduce(struct machine *m, __u32 word, __u32 combination, __u32 size_log2)
{
	if (!m)
		return WALK_FAULT;
	NO_UNROLL
	for (__u32 round = 0; round < 4 && round + size_log2 < 3U + is_quad(word); round++) {
		bench_unzip(m, size_log2);
		bench_combine(m, combination, size_log2);
	}
	return bench_give(m, rd(word), 1U << size_log2);
}

/* addv, saddlv, smaxv, sminv and their unsigned forms. */
GLOBAL int vector_across(struct machine *m, __u32 word)
{
	enum {
		ADD_LONG = 3,
		MAXIMUM = 10,
		MINIMUM = 26,
		ADD = 27
	};
	__u32 opcode = field(word, 12, 5), size_log2 = element_log2(word);
	__u32 sign = !is_unsigned(word) * COMBINE_SIGNED;

	if (!m)
		return WALK_FAULT;
	if (size_log2 > 1U + is_quad(word))
		return vector_forget(m, word);
	if (opcode == MAXIMUM || opcode == MINIMUM)
		return vector_reduce(m, word,
				     (opcode == MAXIMUM ? COMBINE_MAXIMUM : COMBINE_MINIMUM) | sign,
				     size_log2);
	if (opcode == ADD && sign)
		return vector_reduce(m, word, COMBINE_ADD, size_log2);
	if (opcode != ADD_LONG)
		return vector_forget(m, word);
	bench_add_neighbors(m, size_log2, sign);
	return vector_reduce(m, word, COMBINE_ADD, size_log2 + 1);
}

/* sshr, ssra, sshll and their unsigned forms; shl and shrn. */
GLOBAL int vector_shift(struct machine *m, __u32 word)
{
	enum {
		RIGHT = 0,
		RIGHT_AND_ADD = 2,
		LEFT = 10,
		RIGHT_NARROW = 16,
		LEFT_LONG = 20
	};
	__u32 opcode = field(word, 11, 5),
	      size_log2 = significant_bits(field(word, 19, 4) >> 1) & 3;
	__u32 width = 8U << size_log2, left = field(word, 16, 7) - width, right = width - left;
	bool is_signed = !is_unsigned(word), resizes = opcode >= RIGHT_NARROW;

	if (!m)
		return WALK_FAULT;
	if (resizes ? size_log2 == 3 || is_scalar(word) : !is_arrangement(word, size_log2))
		return vector_forget(m, word);
	if (opcode == RIGHT_NARROW && is_signed) {
		bench_shift(m, OPERAND_A, SHIFT_RIGHT, right, size_log2 + 1);
		return vector_finish_narrow(m, word, size_log2);
	}
	if (opcode == LEFT_LONG) {
		bench_widen(m, OPERAND_A, is_quad(word), size_log2, is_signed);
		bench_shift(m, OPERAND_A, SHIFT_LEFT, left, size_log2 + 1);
		return bench_give(m, rd(word), 16);
	}
	if (opcode == LEFT && is_signed)
		bench_shift(m, OPERAND_A, SHIFT_LEFT, left, size_log2);
	else if (opcode == RIGHT || opcode == RIGHT_AND_ADD)
		bench_shift(m, OPERAND_A, right_shift_kind(is_signed), right, size_log2);
	else
		return vector_forget(m, word);
	if (opcode == RIGHT_AND_ADD) {
		bench_take(m, OPERAND_B, vector_lane(rd(word)));
		bench_combine(m, COMBINE_ADD, size_log2);
	}
	return vector_finish(m, word);
}

/* uzp, trn and zip. */
GLOBAL int vector_permute(struct machine *m, __u32 word)
{
	enum {
		UNZIP = 1,
		TRANSPOSE,
		ZIP
	};
	__u32 kind = field(word, 12, 2), size_log2 = element_log2(word), second = bit(word, 14);

	if (!m)
		return WALK_FAULT;
	if (!kind || !is_arrangement(word, size_log2))
		return vector_forget(m, word);
	if (kind == ZIP) {
		__u32 half = second & is_quad(word);

		bench_zip(m, OPERAND_A, OPERAND_A + half, OPERAND_B + half, size_log2);
		if (second > half)
			bench_move(m, OPERAND_A, OPERAND_A + 1);
		return vector_finish(m, word);
	}
	if (kind == UNZIP && !is_quad(word))
		bench_join_halves(m);
	bench_unzip(m, size_log2);
	if (second) {
		bench_move(m, OPERAND_A, OPERAND_B);
		bench_move(m, OPERAND_A + 1, OPERAND_B + 1);
	}
	if (kind == TRANSPOSE)
		bench_zip(m, OPERAND_A, OPERAND_A, OPERAND_A + 1, size_log2);
	return vector_finish(m, word);
}

/* ext. */
GLOBAL int vector_extract(struct machine *m, __u32 word)
{
	__u32 lane = bit(word, 14), count = 8 * field(word, 11, 3);

	if (!m)
		return WALK_FAULT;
	if (lane > is_quad(word))
		return vector_forget(m, word);
	if (!is_quad(word))
		bench_join_halves(m);
	for (int i = 0; i < 2 * PLANES; i++) {
		__u32 plane = i / 2, from = lane + i % 2;

		m->bench.planes[plane][i % 2] =
			*bench_lane(m, plane, from) >> count | *bench_lane(m, plane, from + 1)
								       << 1 << (63 - count);
	}
	return vector_finish(m, word);
}

/* One byte of tbl or tbx, into LANE_TEMP. */
GLOBAL int vector_look_up_byte(struct machine *m, __u32 word, __u32 byte)
{
	if (!m)
		return WALK_FAULT;

	struct value index = byte_read(m, vector_lane(rm(word)), byte), found = known(0);
	__u32 table = index.bits / 16;

	if (table <= field(word, 13, 2))
		found = byte_read(m, vector_lane((rn(word) + table) % VECTOR_REGISTERS),
				  index.bits % 16);
	else if (bit(word, 12))
		found = byte_read(m, vector_lane(rd(word)), byte);
	found.unknown |= index.unknown;
	element_write(m, LANE_TEMP, byte, 1, found);
	return WALK_GOES_ON;
}

INLINE int vector_look_up(struct machine *m, __u32 word)
{
	NO_UNROLL
	for (__u32 byte = 0; byte < 16; byte++)
		vector_look_up_byte(m, word, byte);
	return vector_copy(m, vector_lane(rd(word)), LANE_TEMP, vector_size(word));
}

/* dup, ins, smov and umov. */
GLOBAL int vector_move_element(struct machine *m, __u32 word)
{
	enum {
		DUPLICATE = 0,
		DUPLICATE_GENERAL = 1,
		INSERT_GENERAL = 3,
		TO_GENERAL_SIGNED = 5,
		TO_GENERAL = 7
	};
	/* The lowest one in `imm5` gives the size, and the bits above it the element. */
	__u32 size = rm(word) & -rm(word), byte = (rm(word) - size) / 2, kind = field(word, 11, 4);
	__u32 lane = vector_lane(rd(word)), extent = is_scalar(word) ? size : vector_size(word);
	__u32 general = 4U << is_quad(word);

	if (!m || !size || size > 8 || (size == 8 && !is_quad(word)))
		return WALK_UNSUPPORTED_INSTRUCTION;

	struct value element = element_read(m, vector_lane(rn(word)), byte, size);

	if (is_unsigned(word) && is_quad(word))
		return vector_insert(m, lane, byte, size,
				     element_read(m, vector_lane(rn(word)), kind & -size, size));
	if (is_unsigned(word))
		return WALK_UNSUPPORTED_INSTRUCTION;
	if (kind <= DUPLICATE_GENERAL)
		return vector_fill(m, lane, kind ? general_read(m, rn(word), 8) : element, size,
				   extent);
	if (kind == INSERT_GENERAL && is_quad(word))
		return vector_insert(m, lane, byte, size, general_read(m, rn(word), 8));
	if (kind == TO_GENERAL_SIGNED && size < general)
		return general_write(m, rd(word), sign_extended(element, size), general);
	if (kind == TO_GENERAL && (size == 8) == is_quad(word))
		return general_write(m, rd(word), element, general);
	return WALK_UNSUPPORTED_INSTRUCTION;
}

/* A lane of what the fields `cmode`, `op` and `abcdefgh` stand for. */
INLINE __u64 vector_immediate(__u32 word)
{
	__u32 mode = field(word, 12, 4), byte = field(word, 16, 3) << 5 | field(word, 5, 5);
	__u64 words = elements_of(4).ones;

	if (mode < 8)
		return words * byte << 8 * (mode >> 1);
	if (mode < 12)
		return elements_of(2).ones * byte << 8 * bit(mode, 1);
	if (mode < 14)
		return words * (((byte + 1) << 8 << 8 * (mode & 1)) - 1);
	if (mode == 14)
		return is_unsigned(word) ? doubt_of(byte) : elements_of(1).ones * byte;
	return is_unsigned(word) ? float_immediate(byte, 8) : words * float_immediate(byte, 4);
}

/* movi, mvni, fmov, orr and bic. */
GLOBAL int vector_with_immediate(struct machine *m, __u32 word)
{
	__u32 mode = field(word, 12, 4), lane = vector_lane(rd(word));
	__u64 bits = vector_immediate(word);

	if (!m)
		return WALK_FAULT;
	if (bit(word, 11) || (mode == 15 && is_unsigned(word) && !is_quad(word)))
		return vector_forget(m, word);
	if (mode >= 12 || !(mode & 1))
		return vector_fill(m, lane, known(is_unsigned(word) && mode < 14 ? ~bits : bits), 8,
				   vector_size(word));
	for (int i = 0; i < 2; i++)
		m->bits[MASKED(lane + i, LANE_MASK)] =
			(lane_read(m, lane + i).bits | bits) ^ (is_unsigned(word) ? bits : 0);
	return vector_copy(m, lane, lane, vector_size(word));
}

GLOBAL int vector_execute(struct machine *m, __u32 word)
{
	if (!m)
		return WALK_FAULT;
	if (matches(word, 0x9fe08400, 0x0e000400) || matches(word, 0xffe0fc00, 0x5e000400))
		return vector_move_element(m, word);
	if (matches(word, 0x9ff80400, 0x0f000400))
		return vector_with_immediate(m, word);
	if (matches(word, 0xbfe08c00, 0x0e000000))
		return vector_look_up(m, word);
	if (matches(word, 0xdfbffc00, 0x5e21d800) || matches(word, 0xdfbffc00, 0x5ea1b800))
		return float_convert_in_place(m, word);
	bench_take(m, OPERAND_A, vector_lane(rn(word)));
	bench_take(m, OPERAND_B, vector_lane(rm(word)));
	if (matches(word, 0x8f200400, 0x0e200400))
		return vector_three_same(m, word);
	if (matches(word, 0x8f3e0c00, 0x0e200800))
		return vector_from_one(m, word);
	if (matches(word, 0x8f800400, 0x0f000400) && field(word, 19, 4))
		return vector_shift(m, word);
	if (matches(word, 0x9f3e0c00, 0x0e300800))
		return vector_across(m, word);
	if (matches(word, 0xfffffc00, 0x5ef1b800)) /* addp, of one register's two halves */
		return vector_reduce(m, word, COMBINE_ADD, 3);
	if (matches(word, 0x9f200c00, 0x0e200000))
		return vector_three_different(m, word);
	if (matches(word, 0xbf208c00, 0x0e000800))
		return vector_permute(m, word);
	if (matches(word, 0xbfe08400, 0x2e000000))
		return vector_extract(m, word);
	return vector_forget(m, word);
}
