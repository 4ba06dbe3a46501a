/*
 * Carrying out a load or store. An instruction's rule only plans the access, and updates its base
 * register. That keeps the chain of calls short enough for the verifier.
 */
#pragma once

#include "../memory.h"
#include "integer.h"
#include "pointers.h"

/* `lanes` has a byte for each of `count` registers. */
INLINE int access_plan(struct machine *m, struct value address, __u32 action, __u32 lanes,
		       __u32 count, __u32 size)
{
	lane_write(m, LANE_ADDRESS, untagged(address));
	m->access = (struct access){ lanes, count, size, action };
	return WALK_GOES_ON;
}

/* From LANE_MEMORY to its register. */
GLOBAL int access_deliver_vector(struct machine *m, __u32 lane)
{
	if (!m)
		return WALK_FAULT;

	const struct access *access = &m->access;

	if (access->action == ACCESS_LOAD_VECTOR)
		return vector_copy(m, lane, LANE_MEMORY, access->size);
	if (access->action == ACCESS_LOAD_ELEMENT)
		return vector_insert(m, lane, access->extent, access->size,
				     lane_read(m, LANE_MEMORY));
	return vector_fill(m, lane, lane_read(m, LANE_MEMORY), access->size, access->extent);
}

GLOBAL int access_load(struct machine *m, __u32 lane)
{
	if (!m)
		return WALK_FAULT;

	const struct access *access = &m->access;
	int end = memory_load(m, lane_read(m, LANE_ADDRESS), access->size);

	if (end || access->action >= ACCESS_LOAD_VECTOR)
		return end ?: access_deliver_vector(m, lane);

	struct value value = value_truncate(lane_read(m, LANE_MEMORY), access->size);

	if (access->action != ACCESS_LOAD_GENERAL)
		value = value_truncate(sign_extended(value, access->size),
				       access->action == ACCESS_LOAD_SIGNED_TO_4 ? 4 : 8);
	lane_write(m, lane, value);
	return WALK_GOES_ON;
}

GLOBAL int access_store(struct machine *m, __u32 lane)
{
	if (!m)
		return WALK_FAULT;

	const struct access *access = &m->access;

	/* A CPU may drop the mark of an exclusive load at any store. */
	m->exclusive_size = 0;
	if (access->size > 8)
		vector_copy(m, LANE_MEMORY, lane, access->size);
	else
		lane_write(m, LANE_MEMORY, element_read(m, lane, access->extent, 8));
	return memory_store(m, lane_read(m, LANE_ADDRESS), access->size);
}

INLINE int access_perform(struct machine *m)
{
	struct access *access = &m->access;

	NO_UNROLL
	for (int i = 0; i < ACCESS_MOST_REGISTERS && access->count; i++) {
		int end = access->action == ACCESS_STORE ? access_store(m, access->lanes & 0xff)
							 : access_load(m, access->lanes & 0xff);

		if (end)
			return end;
		m->bits[LANE_ADDRESS] += access->size;
		access->lanes >>= 8;
		access->count--;
	}
	return WALK_GOES_ON;
}
