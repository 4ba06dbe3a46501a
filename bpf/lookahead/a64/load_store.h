/*
 * The rules for plain loads and stores. They refuse what the architecture calls constrained
 * unpredictable, such as a load into the base register that it also updates.
 */
#pragma once

#include "access.h"

/* As bits 10 and 11 of a single register's access have it. A pair's bits 23 and 24 are alike. */
#define INDEXING_UPDATES_BASE 1
#define INDEXING_AFTER 1

INLINE struct value displaced(struct value base, __u64 distance)
{
	return (struct value){ base.bits + distance, unknown_upward(base.unknown) };
}

/* Returns the address, and updates the base register if `indexing` says so. */
INLINE struct value index_base(struct machine *m, __u32 word, __u32 indexing, __u64 distance)
{
	struct value base = lane_read(m, rn(word));

	if (indexing & INDEXING_UPDATES_BASE)
		lane_write(m, rn(word), displaced(base, distance));
	return indexing == INDEXING_AFTER ? base : displaced(base, distance);
}

INLINE bool is_base(__u32 word, __u32 reg)
{
	return reg == rn(word) && reg != REGISTER_31;
}

/* The lane of a register that is loaded or stored. Bit 26 tells vectors from general registers. */
INLINE __u32 moved_lane(__u32 word, __u32 reg, __u32 action)
{
	if (bit(word, 26))
		return vector_lane(reg);
	return action == ACCESS_STORE ? source_lane(reg) : destination_lane(reg);
}

INLINE int plan_one(struct machine *m, __u32 word, struct value address, __u32 action, __u32 size)
{
	return access_plan(m, address, action, moved_lane(word, rd(word), action), 1, size);
}

/* For a general register, the field `opc` is an enum access_action. It cannot extend to less. */
INLINE bool is_general_access(__u32 word)
{
	return field(word, 22, 2) + field(word, 30, 2) < 5;
}

/* ldr and str in all their sizes and ways of addressing, and prefetches. */
GLOBAL int load_store_one(struct machine *m, __u32 word)
{
	__u32 size_log2 = field(word, 30, 2), action = field(word, 22, 2);
	__u32 indexing = word & 0x01200000 ? 0 : field(word, 10, 2);

	if (!m)
		return WALK_FAULT;
	if (bit(word, 26)) {
		size_log2 |= bit(word, 23) << 2;
		action = bit(word, 22) * ACCESS_LOAD_VECTOR;
		if (size_log2 > 4 || indexing == 2)
			return WALK_UNSUPPORTED_INSTRUCTION;
	} else if (!is_general_access(word)) {
		bool is_prefetch = action == 2 && !indexing;

		return is_prefetch ? WALK_GOES_ON : WALK_UNSUPPORTED_INSTRUCTION;
	} else if (indexing & INDEXING_UPDATES_BASE && is_base(word, rd(word))) {
		return WALK_UNSUPPORTED_INSTRUCTION;
	}

	struct value address;

	if (bit(word, 24))
		address =
			displaced(lane_read(m, rn(word)), (__u64)field(word, 10, 12) << size_log2);
	else if (bit(word, 21))
		address =
			sum_of(lane_read(m, rn(word)),
			       extended(m, rm(word), field(word, 13, 3), bit(word, 12) * size_log2),
			       known(0));
	else
		address = index_base(m, word, indexing, signed_field(word, 12, 9));
	return plan_one(m, word, address, action, 1U << size_log2);
}

/* ldp, stp, ldpsw, ldnp and stnp. */
GLOBAL int load_store_pair(struct machine *m, __u32 word)
{
	__u32 opc = field(word, 30, 2), indexing = field(word, 23, 2), loads = bit(word, 22);
	__u32 size = 4U << opc, action = loads * ACCESS_LOAD_VECTOR;

	if (!m || opc == 3 || (loads && rd(word) == ra(word)))
		return WALK_UNSUPPORTED_INSTRUCTION;
	if (!bit(word, 26)) {
		size = general_size(word);
		action = opc == 1 ? ACCESS_LOAD_SIGNED_TO_8 : loads * ACCESS_LOAD_GENERAL;
		if ((opc == 1 && !(loads && indexing)) ||
		    (indexing & INDEXING_UPDATES_BASE &&
		     (is_base(word, rd(word)) || is_base(word, ra(word)))))
			return WALK_UNSUPPORTED_INSTRUCTION;
	}
	return access_plan(
		m, index_base(m, word, indexing, signed_field(word, 15, 7) * size), action,
		moved_lane(word, rd(word), action) | moved_lane(word, ra(word), action) << 8, 2,
		size);
}

/* From an address relative to the instruction's. */
GLOBAL int load_literal(struct machine *m, __u32 word)
{
	__u32 opc = field(word, 30, 2);

	if (!m || (opc == 3 && bit(word, 26)))
		return WALK_UNSUPPORTED_INSTRUCTION;

	struct value address = known(m->bits[LANE_IP] + signed_field(word, 5, 19) * 4);

	if (bit(word, 26))
		return plan_one(m, word, address, ACCESS_LOAD_VECTOR, 4U << opc);
	if (opc == 3) /* prfm */
		return WALK_GOES_ON;
	return plan_one(m, word, address, opc == 2 ? ACCESS_LOAD_SIGNED_TO_8 : ACCESS_LOAD_GENERAL,
			4U << (opc & 1));
}

/* ldraa and ldrab. */
GLOBAL int load_authenticated(struct machine *m, __u32 word)
{
	if (!m || (bit(word, 11) && is_base(word, rd(word))))
		return WALK_UNSUPPORTED_INSTRUCTION;
	pointer_convert(m, LANE_TEMP, rn(word), false);

	__u64 distance = 8 * ((__s64)field(word, 12, 9) - 512 * (__s64)bit(word, 22));
	struct value address = displaced(lane_read(m, LANE_TEMP), distance);

	if (bit(word, 11))
		lane_write(m, rn(word), address);
	return plan_one(m, word, address, ACCESS_LOAD_GENERAL, 8);
}

/* Plans for `count` vector registers in a row, and updates the base. */
GLOBAL int plan_vectors(struct machine *m, __u32 word, __u32 action, __u32 count, __u32 size)
{
	if (!m || (!bit(word, 23) && rm(word)))
		return WALK_UNSUPPORTED_INSTRUCTION;

	struct value base = lane_read(m, rn(word));
	__u32 lanes = 0;

	for (int i = 0; i < ACCESS_MOST_REGISTERS; i++)
		lanes |= vector_lane((rd(word) + i) % VECTOR_REGISTERS) << 8 * i;
	if (bit(word, 23))
		lane_write(m, rn(word),
			   sum_of(base,
				  rm(word) == REGISTER_31 ? known((__u64)count * size)
							  : lane_read(m, rm(word)),
				  known(0)));
	return access_plan(m, base, action, lanes, count, size);
}

/* ld1 and st1 of whole registers. ld2 to ld4 and st2 to st4, which interleave, move unknowns. */
GLOBAL int load_store_vectors(struct machine *m, __u32 word)
{
	/* For each `opcode`, a digit with the number of its registers. */
	__u32 opcode = field(word, 12, 4), count = 0x20213030404ULL >> 4 * opcode & 7;
	bool interleaves = !(opcode & 2), loads = bit(word, 22);

	if (!m || !count || bit(word, 21) || (interleaves && matches(word, 0x40000c00, 0xc00)))
		return WALK_UNSUPPORTED_INSTRUCTION;

	int end = plan_vectors(m, word, loads * ACCESS_LOAD_VECTOR, count, 8U << bit(word, 30));

	if (interleaves && loads)
		m->unknown[LANE_ADDRESS] = ALL_UNKNOWN;
	else if (interleaves)
		m->access.lanes = LANE_UNKNOWN * 0x01010101U;
	return end;
}

/* ld1 to ld4 and st1 to st4 of one element of each register, and ld1r to ld4r. */
GLOBAL int load_store_elements(struct machine *m, __u32 word)
{
	__u32 size_log2 = field(word, 14, 2), count = (bit(word, 13) << 1 | bit(word, 21)) + 1;
	__u32 extent = bit(word, 30) << 3 | field(word, 10, 3);
	__u32 action = bit(word, 22) * ACCESS_LOAD_ELEMENT;

	if (!m)
		return WALK_FAULT;
	if (size_log2 == 3) {
		if (!bit(word, 22) || bit(word, 12))
			return WALK_UNSUPPORTED_INSTRUCTION;
		action = ACCESS_LOAD_REPLICATED;
		size_log2 = field(word, 10, 2);
		extent = 8U << bit(word, 30);
	} else if (size_log2 == 2 && extent % 8 == 1) {
		size_log2++;
		extent--;
	} else if (extent % (1U << size_log2)) {
		return WALK_UNSUPPORTED_INSTRUCTION;
	}

	int end = plan_vectors(m, word, action, count, 1U << size_log2);

	m->access.extent = extent;
	return end;
}
