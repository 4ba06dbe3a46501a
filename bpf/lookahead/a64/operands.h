/*
 * The fields of an instruction, and the registers and flags that they name. Encodings and their
 * names are those of the Arm Architecture Reference Manual for A-profile, chapter C4.
 */
#pragma once

#include "../elements.h"
#include "../machine.h"

#define REGISTER_31 31 /* sp in some places, and xzr in others */

INLINE __u32 field(__u32 word, __u32 lowest, __u32 width)
{
	return word >> lowest & ((1U << width) - 1);
}

INLINE __s64 signed_field(__u32 word, __u32 lowest, __u32 width)
{
	return (__s64)((__u64)word << (64 - lowest - width)) >> (64 - width);
}

INLINE __u32 bit(__u32 word, __u32 position)
{
	return word >> position & 1;
}

INLINE bool matches(__u32 word, __u32 mask, __u32 pattern)
{
	return (word & mask) == pattern;
}

INLINE __u32 rd(__u32 word)
{
	return field(word, 0, 5);
}

INLINE __u32 rn(__u32 word)
{
	return field(word, 5, 5);
}

INLINE __u32 ra(__u32 word)
{
	return field(word, 10, 5);
}

INLINE __u32 rm(__u32 word)
{
	return field(word, 16, 5);
}

/* The bytes of its general registers, for an instruction that has the bit `sf`. */
INLINE __u32 general_size(__u32 word)
{
	return 4U << bit(word, 31);
}

/* A bit for each bit of a value whose byte is unknown. */
INLINE __u64 doubt_of(__u32 unknown)
{
	struct elements bytes = elements_of(1);

	return spread_signs(bytes, (unknown * bytes.ones & 0x8040201008040201) + ~bytes.signs);
}

INLINE __u32 unknown_of(__u64 doubt)
{
	__u64 signs = elements_of(1).signs;

	return ((((doubt & ~signs) + ~signs) | doubt) & signs) * GATHER_BYTE_SIGNS >> 56;
}

/* These two take register 31 for xzr. With sp, the register's number is its lane. */
INLINE __u32 source_lane(__u32 reg)
{
	return reg + (reg + 1) / GENERAL_REGISTERS * (LANE_ZERO - REGISTER_31);
}

INLINE __u32 destination_lane(__u32 reg)
{
	return reg + (reg + 1) / GENERAL_REGISTERS * (LANE_DISCARD - REGISTER_31);
}

INLINE struct value general_read(const struct machine *m, __u32 reg, __u32 size)
{
	return value_truncate(lane_read(m, source_lane(reg)), size);
}

INLINE int general_write(struct machine *m, __u32 reg, struct value value, __u32 size)
{
	lane_write(m, destination_lane(reg), value_truncate(value, size));
	return WALK_GOES_ON;
}

/* To Rd, in the size that `sf` gives. */
INLINE int result_write(struct machine *m, __u32 word, struct value value)
{
	return general_write(m, rd(word), value, general_size(word));
}

INLINE __u32 vector_lane(__u32 reg)
{
	return LANE_V0 + reg * VECTOR_LANES;
}

/* An element starts at a multiple of its size, and so lies within one lane. */
INLINE struct value element_read(const struct machine *m, __u32 lane, __u32 byte, __u32 size)
{
	struct value whole = lane_read(m, lane + byte / 8);

	return value_truncate(
		(struct value){ whole.bits >> 8 * (byte % 8), whole.unknown >> byte % 8 }, size);
}

INLINE void element_write(struct machine *m, __u32 lane, __u32 byte, __u32 size, struct value value)
{
	struct value whole = lane_read(m, lane + byte / 8);

	value = value_truncate(value, size);
	whole.bits =
		(whole.bits & ~(size_mask(size) << 8 * (byte % 8))) | value.bits << 8 * (byte % 8);
	whole.unknown = (whole.unknown & ~(byte_mask(size) << byte % 8)) | value.unknown
										   << byte % 8;
	lane_write(m, lane + byte / 8, whole);
}

/* Copies the first `size` bytes of a vector, and clears the rest, as every write to a vector does.
 */
GLOBAL int vector_copy(struct machine *m, __u32 lane, __u32 source, __u32 size)
{
	__u64 kept = (1ULL << (size & 63)) - 1;

	for (int i = 0; m && i < VECTOR_LANES; i++, kept >>= 8) {
		struct value value = lane_read(m, source + i);

		lane_write(
			m, lane + i,
			(struct value){ value.bits & doubt_of(kept & 0xff), value.unknown & kept });
	}
	return WALK_GOES_ON;
}

/* Makes `value` the whole of a vector register. */
INLINE int scalar_write(struct machine *m, __u32 reg, struct value value, __u32 size)
{
	lane_write(m, LANE_TEMP, value);
	return vector_copy(m, vector_lane(reg), LANE_TEMP, size);
}

/* Replaces one element. Only SVE's part of the register is cleared. */
INLINE int vector_insert(struct machine *m, __u32 lane, __u32 byte, __u32 size, struct value value)
{
	element_write(m, lane, byte, size, value);
	return vector_copy(m, lane, lane, 16);
}

/* Fills the first `extent` bytes of a vector with copies of an element. */
GLOBAL int vector_replicate(struct machine *m, __u32 lane, __u32 size, __u32 extent)
{
	if (!m)
		return WALK_FAULT;

	struct value element = value_truncate(lane_read(m, LANE_TEMP), size);
	struct value copies = { element.bits * elements_of(size).ones,
				element.unknown * (ALL_UNKNOWN / byte_mask(size)) };

	for (int i = 0; i < VECTOR_LANES; i++)
		lane_write(m, LANE_TEMP + i, copies);
	return vector_copy(m, lane, LANE_TEMP, extent);
}

INLINE int vector_fill(struct machine *m, __u32 lane, struct value element, __u32 size,
		       __u32 extent)
{
	lane_write(m, LANE_TEMP, element);
	return vector_replicate(m, lane, size, extent);
}

/* For floating point and Advanced SIMD without a rule. Those change nothing else. */
INLINE int vector_forget(struct machine *m, __u32 word)
{
	return vector_copy(m, vector_lane(rd(word)), LANE_UNKNOWN, VECTOR_BYTES);
}

/* All flags are unknown if `unknown` is not 0. */
INLINE int flags_write(struct machine *m, __u32 flags, __u32 unknown)
{
	m->flags = flags;
	m->unknown_flags = all_if_any(unknown) & FLAGS_ALL;
	return WALK_GOES_ON;
}

/* Sets of the 16 values of NZCV. */
#define IF_OVERFLOW 0xaaaa
#define IF_CARRY 0xcccc
#define IF_ZERO 0xf0f0
#define IF_NEGATIVE 0xff00
#define IF_AT_LEAST (0xffff ^ IF_NEGATIVE ^ IF_OVERFLOW)
#define CONDITION_AND_OPPOSITE(set, flags) \
	{ set, flags },                    \
	{                                  \
		0xffff ^ (set), flags      \
	}

static const struct {
	__u16 holds;
	__u16 reads; /* enum flag */
} conditions[16] = {
	CONDITION_AND_OPPOSITE(IF_ZERO, FLAG_ZERO),
	CONDITION_AND_OPPOSITE(IF_CARRY, FLAG_CARRY),
	CONDITION_AND_OPPOSITE(IF_NEGATIVE, FLAG_NEGATIVE),
	CONDITION_AND_OPPOSITE(IF_OVERFLOW, FLAG_OVERFLOW),
	CONDITION_AND_OPPOSITE(IF_CARRY & ~IF_ZERO, FLAG_CARRY | FLAG_ZERO),
	CONDITION_AND_OPPOSITE(IF_AT_LEAST, FLAG_NEGATIVE | FLAG_OVERFLOW),
	CONDITION_AND_OPPOSITE(IF_AT_LEAST & ~IF_ZERO, FLAG_NEGATIVE | FLAG_OVERFLOW | FLAG_ZERO),
	{ 0xffff, 0 },
	{ 0xffff, 0 },
};

/* 1 or 0. */
INLINE struct value condition(const struct machine *m, __u32 code)
{
	__u64 index = MASKED(code, 15);

	return (struct value){ conditions[index].holds >> (m->flags & FLAGS_ALL) & 1,
			       m->unknown_flags & conditions[index].reads };
}

/* For ccmp and fccmp: the comparison's flags if the condition holds, or else the instruction's. */
INLINE int flags_write_if(struct machine *m, __u32 word, struct value compared)
{
	struct value flags =
		select_value(condition(m, field(word, 12, 4)), known(field(word, 0, 4)), compared);

	return flags_write(m, flags.bits, flags.unknown);
}
