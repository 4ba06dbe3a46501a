/*
 * Running A64 code, an instruction at a time. A few masks tell what an instruction is, so there is
 * no table and nothing to keep. An encoding that no rule claims ends the walk.
 */
#pragma once

#include "../code.h"
#include "atomics.h"
#include "control.h"
#include "scalable.h"
#include "system.h"
#include "vector.h"

typedef __u32 __attribute__((may_alias)) code_word;

/*
 * The caller has set `traits`, `scalable_bytes`, `checked_features`, and `bits` for the general
 * registers, LANE_IP and LANE_THREAD_POINTER. A thread pointer of 0 is unknown.
 */
INLINE void walk_begin(struct machine *m, __u64 pstate, __u32 branch_limit,
		       bool mappings_may_change)
{
	for (int lane = 0; lane < LANE_COUNT; lane += 8)
		*(volatile unaligned_u64 *)&m->unknown[lane] =
			lane < LANE_FIRST_UNKNOWN ? 0 : ~0ULL;
	m->unknown[LANE_THREAD_POINTER] = is_nonzero(m->bits[LANE_THREAD_POINTER]) - 1;
	flags_write(m, pstate >> NZCV_SHIFT & FLAGS_ALL, 0);
	m->exclusive_size = 0;
	m->access.count = 0;
	walk_reset(m, branch_limit, mappings_may_change);
}

INLINE int execute_with_immediate(struct machine *m, __u32 word)
{
	switch (field(word, 23, 3)) {
	case 0:
	case 1:
		return form_address(m, word);
	case 2:
		return add_immediate(m, word);
	case 4:
		return logic_immediate(m, word);
	case 5:
		return move_wide(m, word);
	case 6:
		return move_bit_field(m, word);
	case 7:
		return extract(m, word);
	default:
		return WALK_UNSUPPORTED_INSTRUCTION;
	}
}

INLINE int execute_with_registers(struct machine *m, __u32 word)
{
	if (matches(word, 0x1f000000, 0x0a000000))
		return logic_shifted(m, word);
	if (matches(word, 0x1f000000, 0x0b000000))
		return bit(word, 21) ? add_extended(m, word) : add_shifted(m, word);
	if (matches(word, 0x3fe00800, 0x1a800000))
		return choose(m, word);
	if (matches(word, 0x7f000000, 0x1b000000))
		return multiply(m, word);
	if (matches(word, 0x3fe00410, 0x3a400000))
		return compare_if(m, word);
	if (matches(word, 0x7fe00000, 0x1ac00000))
		return compute_from_two(m, word);
	if (matches(word, 0x7fff0000, 0x5ac00000))
		return compute_from_one(m, word);
	if (matches(word, 0x1fe0fc00, 0x1a000000))
		return add_with_carry(m, word);
	if (matches(word, 0xffff0000, 0xdac10000))
		return sign_or_authenticate(m, word);
	return WALK_UNSUPPORTED_INSTRUCTION;
}

INLINE int execute_with_memory(struct machine *m, __u32 word)
{
	if (matches(word, 0x3b000000, 0x39000000) || matches(word, 0x3b200000, 0x38000000) ||
	    matches(word, 0x3b204c00, 0x38204800))
		return load_store_one(m, word);
	if (matches(word, 0x3a000000, 0x28000000))
		return load_store_pair(m, word);
	if (matches(word, 0x3b000000, 0x18000000))
		return load_literal(m, word);
	if (matches(word, 0xbe000000, 0x0c000000))
		return bit(word, 24) ? load_store_elements(m, word) : load_store_vectors(m, word);
	if (matches(word, 0x3fbf7c00, 0x089f7c00))
		return load_store_ordered(m, word, bit(word, 22) * ACCESS_LOAD_GENERAL, 0);
	if (matches(word, 0x3ffffc00, 0x38bfc000))
		return load_store_ordered(m, word, ACCESS_LOAD_GENERAL, 0);
	if (matches(word, 0x3f200c00, 0x19000000) && is_general_access(word))
		return load_store_ordered(m, word, field(word, 22, 2), signed_field(word, 12, 9));
	if (matches(word, 0x3f200c00, 0x38200000) || matches(word, 0x3fa07c00, 0x08a07c00) ||
	    matches(word, 0xbfa07c00, 0x08207c00))
		return change_atomically(m, word);
	if (matches(word, 0x3fa00000, 0x08000000) || matches(word, 0xbfa00000, 0x88200000))
		return load_store_exclusive(m, word);
	if (matches(word, 0xff200400, 0xf8200400))
		return load_authenticated(m, word);
	return WALK_UNSUPPORTED_INSTRUCTION;
}

/* Anything but a branch. */
INLINE int execute(struct machine *m, __u32 word)
{
	if (matches(word, 0x0a000000, 0x08000000))
		return execute_with_memory(m, word);
	if (matches(word, 0x1c000000, 0x10000000))
		return execute_with_immediate(m, word);
	if (matches(word, 0x0e000000, 0x0a000000))
		return execute_with_registers(m, word);
	if (matches(word, 0x5e000000, 0x1e000000))
		return float_execute(m, word);
	if (matches(word, 0x8e000000, 0x0e000000) || matches(word, 0xff000000, 0xce000000))
		return vector_execute(m, word);
	if (matches(word, 0xfe000000, 0xd4000000))
		return system_execute(m, word);
	if (matches(word, 0x1e000000, 0x04000000))
		return scalable_execute(m, word);
	return WALK_UNSUPPORTED_INSTRUCTION;
}

/* Runs one instruction. */
INLINE int walk_step(struct machine *m)
{
	int end = code_has_line(m) ? WALK_GOES_ON : code_read_line(m);

	if (end)
		return end;

	__u64 address = m->bits[LANE_IP];
	__u32 word = *(const code_word *)&code_line_for(m, address)
			      ->bytes[MASKED(address, CODE_LINE_BYTES - INSTRUCTION_BYTES)];

	if (address % INSTRUCTION_BYTES)
		return WALK_FAULT;
	m->walk.steps++;
	if (matches(word, 0x1c000000, 0x14000000) && !matches(word, 0xfe000000, 0xd4000000))
		return branch_execute(m, word);
	return execute(m, word) ?: access_perform(m) ?: go_on(m);
}
