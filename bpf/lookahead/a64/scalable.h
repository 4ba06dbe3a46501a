/*
 * The little of SVE that glibc's memcpy(), memmove() and memset() use on CPUs that have it: moving
 * the first so many bytes of a vector. Any other instruction of SVE ends the walk.
 */
#pragma once

#include "load_store.h"

/* whilelo, for bytes. */
INLINE int predicate_while_below(struct machine *m, __u32 word, __u64 length)
{
	__u32 size = 4U << bit(word, 12);
	struct value from = general_read(m, rn(word), size), to = general_read(m, rm(word), size);
	__u64 count = from.bits < to.bits ? to.bits - from.bits : 0;
	__u32 unknown = all_if_any(from.unknown | to.unknown);

	count = count < length ? count : length;
	lane_write(m, LANE_P0 + field(word, 0, 4), (struct value){ count, unknown });
	return flags_write(m,
			   (count ? FLAG_NEGATIVE : FLAG_ZERO) | (count < length ? FLAG_CARRY : 0),
			   unknown);
}

/* ld1b and st1b, for bytes. Bytes that the predicate leaves out cannot fault. */
INLINE int load_store_selected(struct machine *m, __u32 word, struct value distance, __u64 length)
{
	struct value count = lane_read(m, LANE_P0 + field(word, 10, 3));
	__u32 lane = vector_lane(rd(word));
	bool stores = bit(word, 30);

	if (count.unknown)
		return stores ? WALK_UNKNOWN_STORE : vector_copy(m, lane, LANE_UNKNOWN, length);
	if (!count.bits)
		return stores ? WALK_GOES_ON : vector_copy(m, lane, LANE_ZERO, 0);
	return access_plan(m, sum_of(lane_read(m, rn(word)), distance, known(0)),
			   stores ? ACCESS_STORE : ACCESS_LOAD_VECTOR, lane, 1, count.bits);
}

GLOBAL int scalable_execute(struct machine *m, __u32 word)
{
	if (!m || !m->scalable_bytes || m->scalable_bytes > VECTOR_BYTES)
		return WALK_UNSUPPORTED_INSTRUCTION;

	__u64 length = m->scalable_bytes;

	if (matches(word, 0xffe0ec10, 0x25200c00))
		return predicate_while_below(m, word, length);
	if (matches(word, 0xfff0e000, 0xa400a000) || matches(word, 0xfff0e000, 0xe400e000))
		return load_store_selected(m, word, known(signed_field(word, 16, 4) * length),
					   length);
	if (matches(word, 0xbfe0e000, 0xa4004000) && rm(word) != REGISTER_31)
		return load_store_selected(m, word, lane_read(m, rm(word)), length);
	if (matches(word, 0xff30ffe0, 0x0420e3e0)) /* cntb to cntd, of all elements */
		return general_write(
			m, rd(word),
			known((length >> field(word, 22, 2)) * (field(word, 16, 4) + 1)), 8);
	if (matches(word, 0xfffffc00, 0x05203800)) /* dup, of a general register's byte */
		return vector_fill(m, vector_lane(rd(word)), lane_read(m, rn(word)), 1, length);
	if (!matches(word, 0xfffffff0, 0x2518e3e0))
		return WALK_UNSUPPORTED_INSTRUCTION;
	/* ptrue, for all bytes */
	lane_write(m, LANE_P0 + field(word, 0, 4), known(length));
	return WALK_GOES_ON;
}
