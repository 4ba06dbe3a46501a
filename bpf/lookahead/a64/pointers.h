/*
 * What a pointer may hold beside an address.
 *
 * Its top byte is a tag, which Linux has the CPU ignore. The bits between that and the address can
 * hold a signature, which programs put on return addresses. A walk has no key, so signing makes
 * those bytes unknown, and leaves the pointer's own bits beneath. Checking the signature brings
 * them back. A thread whose check would fail is about to crash.
 */
#pragma once

#include "operands.h"

#define ADDRESS_BYTES 7
#define KERNEL_HALF (1ULL << 55)

INLINE struct value untagged(struct value pointer)
{
	return (struct value){ sign_extend(pointer.bits, ADDRESS_BYTES),
			       pointer.unknown & byte_mask(ADDRESS_BYTES) };
}

INLINE struct value pointer_signed(const struct machine *m, struct value pointer)
{
	__u64 mask = m->traits.signature_mask;

	if (!mask)
		return pointer;
	if (pointer.unknown | (pointer.bits & (mask | KERNEL_HALF)))
		return unknown_value();
	return (struct value){ pointer.bits, unknown_of(mask) };
}

/* Serves both to check a signature and to strip it. */
INLINE struct value pointer_unsigned(const struct machine *m, struct value pointer)
{
	__u64 mask = m->traits.signature_mask;

	if (!mask)
		return pointer;
	if (pointer.bits & KERNEL_HALF || (pointer.unknown && pointer.unknown != unknown_of(mask)))
		return unknown_value();
	return known(pointer.bits & ~mask);
}

/* The same, from lane to lane. */
GLOBAL int pointer_convert(struct machine *m, __u32 lane, __u32 source, int signs)
{
	if (!m)
		return WALK_FAULT;

	struct value pointer = lane_read(m, source);

	lane_write(m, lane, signs ? pointer_signed(m, pointer) : pointer_unsigned(m, pointer));
	return WALK_GOES_ON;
}
