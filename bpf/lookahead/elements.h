/* A 64-bit lane as a row of equal elements, on which plain integer operations act all at once. */
#pragma once

#include "value.h"

/* Multiplying by this lines the sign bits of eight bytes up at the top of the word. */
#define GATHER_BYTE_SIGNS 0x0002040810204081
#define GATHER_WORD_SIGNS 0x0000200040008001
#define GATHER_DWORD_SIGNS 0x80000001

struct elements {
	__u32 width; /* in bits */
	__u64 ones;  /* the lowest bit of each */
	__u64 signs; /* the highest bit of each */
};

INLINE struct elements elements_of(__u32 size)
{
	__u64 ones = ~0ULL / size_mask(size);

	return (struct elements){ 8 * size, ones, ones << ((8 * size - 1) & 63) };
}

/* Fills each element with its sign bit. */
INLINE __u64 spread_signs(struct elements e, __u64 bits)
{
	__u64 signs = bits & e.signs;

	return signs | (signs - (signs >> ((e.width - 1) & 63)));
}

/* In these two, the sign bits are handled apart, so that no carry crosses into the next element. */
INLINE __u64 elements_add(struct elements e, __u64 a, __u64 b)
{
	return ((a & ~e.signs) + (b & ~e.signs)) ^ ((a ^ b) & e.signs);
}

INLINE __u64 elements_subtract(struct elements e, __u64 a, __u64 b)
{
	return ((a | e.signs) - (b & ~e.signs)) ^ ((a ^ ~b) & e.signs);
}

/* All ones in each element where a < b, unsigned. */
INLINE __u64 elements_below(struct elements e, __u64 a, __u64 b)
{
	return spread_signs(e, (~a & b) | (~(a ^ b) & elements_subtract(e, a, b)));
}

/* In the order of x86's micro-operations, and of A64's encodings. */
enum shift_kind {
	SHIFT_LEFT,
	SHIFT_RIGHT,
	SHIFT_RIGHT_SIGNED,
};

INLINE __u64 elements_shift(struct elements e, __u32 kind, __u64 a, __u32 count)
{
	__u64 fill = kind == SHIFT_RIGHT_SIGNED ? spread_signs(e, a) : 0;

	if (count >= e.width)
		return fill;

	/* The bits of each element that a right shift keeps. */
	__u64 kept = e.ones * (~0ULL >> ((64 - e.width + count) & 63));

	count &= 63;
	if (kind == SHIFT_LEFT)
		return (a & kept) << count;
	return (a >> count & kept) | (fill & ~kept);
}
