/*
 * Accesses by which threads work together. A walk runs them as if no other thread were at work just
 * then, which is a path that the thread could take.
 *
 * A store that releases, or is atomic, becomes visible before later loads, so it synchronizes in
 * the sense of memory.h. A load that acquires does not reveal the thread's own stores.
 */
#pragma once

#include "load_store.h"

/* Some CPUs would let these be misaligned, and others fault. */
INLINE bool is_misaligned(struct value address, __u32 size)
{
	return !address.unknown && address.bits & (size - 1);
}

/* ldar, ldapr and ldapur, and the stores that release. */
GLOBAL int load_store_ordered(struct machine *m, __u32 word, __u32 action, __u64 distance)
{
	if (!m)
		return WALK_FAULT;

	__u32 size = 1U << field(word, 30, 2);
	struct value address = displaced(lane_read(m, rn(word)), distance);

	if (is_misaligned(address, size))
		return WALK_UNSUPPORTED_INSTRUCTION;
	plan_one(m, word, address, action, size);
	return action == ACCESS_STORE ? memory_synchronize(m) : WALK_GOES_ON;
}

/*
 * ldxr, stxr, ldxp, stxp and their ordered forms. The store succeeds if the walk has seen its load.
 * Otherwise it is our own interrupt that makes it fail, and that retry is not worth counting.
 */
GLOBAL int load_store_exclusive(struct machine *m, __u32 word)
{
	__u32 size = 1U << field(word, 30, 2), count = 1 + bit(word, 21), status = rm(word);
	__u32 action = bit(word, 22) * ACCESS_LOAD_GENERAL;

	if (!m || (count == 1 && ra(word) != REGISTER_31))
		return WALK_UNSUPPORTED_INSTRUCTION;

	struct value address = untagged(lane_read(m, rn(word)));
	__u32 second = count == 2 ? ra(word) : rd(word), total = count * size;

	if (is_misaligned(address, total))
		return WALK_UNSUPPORTED_INSTRUCTION;
	access_plan(m, address, action,
		    moved_lane(word, rd(word), action) | moved_lane(word, second, action) << 8,
		    count, size);
	if (action != ACCESS_STORE) {
		m->exclusive_address = address.bits;
		m->exclusive_size = address.unknown ? 0 : total;
		return status != REGISTER_31 || (count == 2 && rd(word) == second)
			       ? WALK_UNSUPPORTED_INSTRUCTION
			       : WALK_GOES_ON;
	}
	if (status == rd(word) || status == second || is_base(word, status))
		return WALK_UNSUPPORTED_INSTRUCTION;
	if (m->exclusive_size != total || m->exclusive_address != address.bits)
		return WALK_SYNCHRONIZATION;
	general_write(m, status, known(0), 4);
	return memory_synchronize(m);
}

/* These two have the old contents in LANE_MEMORY, and leave the new ones there. */
GLOBAL int compare_and_swap(struct machine *m, __u32 word, __u32 size, __u32 count)
{
	struct value differs = known(0);

	if (!m)
		return WALK_FAULT;
	vector_copy(m, LANE_TEMP, LANE_MEMORY, VECTOR_BYTES);
	for (__u32 i = 0; i < 2 && i < count; i++) {
		struct value old = element_read(m, LANE_TEMP, i * size, size);
		struct value expected = general_read(m, rm(word) + i, size);

		differs.bits |= is_nonzero(old.bits ^ expected.bits);
		differs.unknown |= old.unknown | expected.unknown;
	}
	for (__u32 i = 0; i < 2 && i < count; i++) {
		struct value old = element_read(m, LANE_TEMP, i * size, size);

		element_write(m, LANE_MEMORY, i * size, size,
			      select_value(differs, general_read(m, rd(word) + i, size), old));
		general_write(m, rm(word) + i, old, size);
	}
	return WALK_GOES_ON;
}

INLINE __u64 atomic_result(__u32 opcode, __u64 old, __u64 operand, __u32 size)
{
	enum {
		ADD = 0,
		CLEAR = 1,
		XOR = 2,
		SET = 3,
		SWAP = 8
	};
	/* The others are the maximum and the minimum, signed and then unsigned. */
	bool is_below =
		opcode & 2 ? old < operand : sign_extend(old, size) < sign_extend(operand, size);

	switch (opcode) {
	case ADD:
		return old + operand;
	case CLEAR:
		return old & ~operand;
	case XOR:
		return old ^ operand;
	case SET:
		return old | operand;
	case SWAP:
		return operand;
	default:
		return is_below == (opcode & 1) ? old : operand;
	}
}

GLOBAL int fetch_and_change(struct machine *m, __u32 word, __u32 size)
{
	if (!m)
		return WALK_FAULT;

	struct value old = value_truncate(lane_read(m, LANE_MEMORY), size);
	struct value operand = general_read(m, rm(word), size);

	lane_write(m, LANE_MEMORY,
		   (struct value){ atomic_result(field(word, 12, 4), old.bits, operand.bits, size),
				   all_if_any(old.unknown | operand.unknown) });
	return general_write(m, rd(word), old, size);
}

/* cas, casp, swp, and ldadd and its like. It loads at once, and plans the store. */
GLOBAL int change_atomically(struct machine *m, __u32 word)
{
	bool compares = !bit(word, 28);
	__u32 count = 1 + (compares && !bit(word, 23));
	__u32 size = (count == 2 ? 4U : 1U) << field(word, 30, 2);

	if (!m || (count == 2 && (rd(word) | rm(word)) & 1) ||
	    (!compares && field(word, 12, 4) > 8) ||
	    is_misaligned(lane_read(m, rn(word)), count * size))
		return WALK_UNSUPPORTED_INSTRUCTION;
	access_plan(m, lane_read(m, rn(word)), ACCESS_STORE, LANE_MEMORY, 1, count * size);

	int end =
		memory_synchronize(m) ?: memory_load(m, lane_read(m, LANE_ADDRESS), m->access.size);

	if (end)
		return end;
	return compares ? compare_and_swap(m, word, size, count) : fetch_and_change(m, word, size);
}
