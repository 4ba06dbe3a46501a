/* MOVS and STOS. Under REP, each step does a part, and the instruction runs again for the rest. */
#pragma once

#include "../memory.h"
#include "operands.h"

/* What is longer is not followed byte by byte: its destination just becomes unknown. */
#define STRING_FOLLOWED_BYTES 512
#define STRING_MAX_COUNT (1ULL << 47)

INLINE void register_advance(struct machine *m, __u32 reg, __u64 distance)
{
	struct value value = lane_read(m, reg);

	lane_write(m, reg, (struct value){ value.bits + distance, all_if_any(value.unknown) });
}

/* Moves the first of `size` bytes, and sets `size` to how many those were. */
INLINE int string_move(struct machine *m, const struct micro_op *op, __u64 *size)
{
	struct value source = lane_read(m, LANE_RSI);
	struct value destination = lane_read(m, LANE_RDI);
	bool copies = op->opcode == OP_STRING_COPY;

	if (*size > STRING_FOLLOWED_BYTES)
		return memory_forget(m, destination.bits, *size);

	/* A copy onto the bytes just ahead of its source must see its own stores. */
	*size = *size < 8 || (copies && destination.bits - source.bits < 8) ? op_size(op) : 8;
	if (copies) {
		int end = memory_load(m, source, *size);

		if (end)
			return end;
	} else {
		struct value element = value_truncate(lane_read(m, LANE_RAX), op_size(op));

		lane_write(m, LANE_MEMORY,
			   (struct value){ element.bits * (~0ULL / size_mask(op_size(op))),
					   all_if_any(element.unknown) });
	}
	return memory_store(m, destination, *size);
}

GLOBAL int string_execute(struct machine *m)
{
	if (!m)
		return WALK_FAULT;

	const struct micro_op *op = &m->op;
	struct value count = op->immediate ? lane_read(m, LANE_RCX) : known(1);
	__u64 size = count.bits << op->size_log2;

	if (count.unknown || m->unknown[LANE_RDI])
		return WALK_UNKNOWN_STORE;
	if (m->strings_go_down || count.bits >= STRING_MAX_COUNT)
		return WALK_UNSUPPORTED_INSTRUCTION;
	if (!size)
		return WALK_GOES_ON;

	int end = string_move(m, op, &size);

	if (end)
		return end;
	register_advance(m, LANE_RDI, size);
	if (op->opcode == OP_STRING_COPY)
		register_advance(m, LANE_RSI, size);
	if (op->immediate) {
		m->bits[LANE_RCX] -= size >> op->size_log2;
		/* Undoes the step past the instruction that follows every last micro-operation. */
		if (m->bits[LANE_RCX])
			m->bits[LANE_IP] -= op->length;
	}
	return WALK_GOES_ON;
}
