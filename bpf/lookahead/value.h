/*
 * Numbers of which only some bytes may be known, and the integer arithmetic that BPF lacks. A known
 * byte is exactly what the CPU will have, and an unknown one is arbitrary.
 */
#pragma once

#include <stdbool.h>

#include "../verifier.h"

#define ALL_UNKNOWN 0xff

/* Up to eight bytes. Bit n of `unknown` speaks of byte n. */
struct value {
	__u64 bits;
	__u32 unknown;
};

/* Sizes are in bytes, from 1 to 8. */
INLINE __u32 spare_bits(__u32 size)
{
	return (64 - 8 * size) & 63;
}

INLINE __u64 size_mask(__u32 size)
{
	return ~0ULL >> spare_bits(size);
}

INLINE __u32 byte_mask(__u32 size)
{
	return (1U << size) - 1;
}

INLINE __s64 sign_extend(__u64 bits, __u32 size)
{
	return (__s64)(bits << spare_bits(size)) >> spare_bits(size);
}

/* 1 or 0, without a branch: branches cost the verifier paths and the CPU mispredictions. */
INLINE __u64 is_nonzero(__u64 bits)
{
	__u64 negated = -bits;

	OPAQUE(negated);
	return (bits | negated) >> 63;
}

INLINE __u32 all_if_any(__u32 unknown)
{
	return -is_nonzero(unknown) & ALL_UNKNOWN;
}

INLINE __u64 count_bits_in_bytes(__u64 bits)
{
	bits -= bits >> 1 & 0x5555555555555555;
	bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
	return (bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f;
}

INLINE __u64 count_bits(__u64 bits)
{
	return count_bits_in_bytes(bits) * 0x0101010101010101 >> 56;
}

/* Sets every bit below the highest that is set. */
INLINE __u64 fill_downward(__u64 bits)
{
	bits |= bits >> 1;
	bits |= bits >> 2;
	bits |= bits >> 4;
	bits |= bits >> 8;
	bits |= bits >> 16;
	return bits | bits >> 32;
}

INLINE __u64 significant_bits(__u64 bits)
{
	return count_bits(fill_downward(bits));
}

INLINE struct value known(__u64 bits)
{
	return (struct value){ bits, 0 };
}

INLINE struct value unknown_value(void)
{
	return (struct value){ 0, ALL_UNKNOWN };
}

INLINE struct value value_truncate(struct value value, __u32 size)
{
	return (struct value){ value.bits & size_mask(size), value.unknown & byte_mask(size) };
}

INLINE __u32 top_bit(__u64 bits, __u32 size)
{
	return bits << spare_bits(size) >> 63;
}

/* A carry can take the doubt about one byte into all those above it. */
INLINE __u32 unknown_upward(__u32 unknown)
{
	return unknown | -unknown;
}

INLINE struct value select_value(struct value holds, struct value a, struct value b)
{
	__u64 take_b = -holds.bits;

	OPAQUE(take_b);
	return (struct value){ (a.bits & ~take_b) | (b.bits & take_b),
			       (a.unknown & ~take_b) | (b.unknown & take_b) |
				       all_if_any(holds.unknown) };
}

/* Negates `bits` if `sign` is all ones; leaves it if `sign` is 0. */
INLINE __u64 with_sign(__u64 bits, __u64 sign)
{
	return (bits ^ sign) - sign;
}

/* The upper half of the 128-bit product. */
INLINE __u64 multiply_high(__u64 a, __u64 b)
{
	__u64 a_low = (__u32)a, a_high = a >> 32;
	__u64 b_low = (__u32)b, b_high = b >> 32;

	/* Or clang would recognize the idiom, and ask for a 128-bit multiplication. */
	OPAQUE(a_high);

	__u64 middle = a_high * b_low + (a_low * b_low >> 32);

	return a_high * b_high + (middle >> 32) + ((a_low * b_high + (__u32)middle) >> 32);
}

/* The upper `size` bytes of the product. */
INLINE __u64 product_top(__u64 a, __u64 b, __u32 size, bool is_signed)
{
	__u64 top = size == 8 ? multiply_high(a, b) : a * b >> (8 * size & 63);

	/* Read as unsigned, a negative factor adds the other one to the upper half. */
	if (is_signed)
		top -= (-(__u64)top_bit(a, size) & b) + (-(__u64)top_bit(b, size) & a);
	return top & size_mask(size);
}
