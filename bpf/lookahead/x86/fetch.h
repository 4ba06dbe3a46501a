/*
 * From the instruction pointer to its micro-operations, by way of the live code bytes. A block,
 * which runs up to the next branch, is decoded when the walk first reaches it.
 */
#pragma once

#include "../code.h"
#include "decode.h"

#define BLOCK_MAX_INSTRUCTIONS 8
#define BLOCK_MAX_OPS (BLOCK_MAX_INSTRUCTIONS * FORM_LONGEST_CHAIN + 1)

INLINE struct code_block *code_block_for(struct machine *m, __u64 address)
{
	return &m->decoded.blocks[MASKED(address * 0x9e3779b97f4a7c15 >> (64 - CODE_BLOCK_BITS),
					 CODE_BLOCKS - 1)];
}

INLINE struct micro_op *code_append(struct machine *m)
{
	return code_op(m, m->decoded.op_count++);
}

INLINE bool code_append_stop(struct machine *m, enum walk_end reason)
{
	struct micro_op *op = code_append(m);

	op->opcode = OP_STOP;
	op->immediate = reason;
	return false;
}

GLOBAL int code_append_chain(struct machine *m, __u64 index)
{
	const struct form_table *table = platform_form_table();

	if (!m || !table)
		return 0;
	NO_UNROLL
	for (int i = 1; i < FORM_LONGEST_CHAIN && index; i++) {
		const struct form *form = form_at(table, index);

		form_expand(form, &m->decoded.operands, code_append(m));
		index = form->next;
	}
	return 0;
}

/* Decodes the instruction at `decoded.offset` in its line. Returns whether the block goes on. */
INLINE bool code_decode_instruction(struct machine *m, const struct form_table *table)
{
	const struct code_line *line = code_line_for(m, m->bits[LANE_IP]);
	const struct form *form =
		decode(table, line->bytes + MASKED(m->decoded.offset, CODE_LINE_BYTES - 1),
		       &m->decoded.operands);

	if (!form)
		return code_append_stop(m, WALK_UNSUPPORTED_INSTRUCTION);
	m->decoded.offset += m->decoded.operands.length;
	if (m->decoded.offset > line->size)
		return code_append_stop(m, WALK_FAULT);
	form_expand(form, &m->decoded.operands, code_append(m));
	if (form->next)
		code_append_chain(m, form->next);
	return !(form->uses & FORM_ENDS_BLOCK) && m->decoded.offset < CODE_LINE_BYTES;
}

/* Decodes the block at LANE_IP, whose line has been read, and points `next_op` at it. */
GLOBAL int code_decode_block(struct machine *m)
{
	const struct form_table *table = platform_form_table();

	if (!m || !table)
		return WALK_FAULT;
	if (m->decoded.op_count > CODE_OPS - BLOCK_MAX_OPS) {
		code_forget(&m->code);
		m->decoded.op_count = 1;
	}

	__u64 address = m->bits[LANE_IP];

	m->next_op = m->decoded.op_count;
	*code_block_for(m, address) = (struct code_block){ address, m->code.era + m->next_op };
	m->decoded.offset = address % CODE_LINE_BYTES;
	NO_UNROLL
	for (__u64 i = 0; i < BLOCK_MAX_INSTRUCTIONS; i++) {
		/* As in walk_round(). */
		OPAQUE(i);
		OPAQUE(m);
		OPAQUE(table);
		if (!code_decode_instruction(m, table))
			break;
	}
	code_append(m)->opcode = OP_FETCH;
	return WALK_GOES_ON;
}

/* Points `next_op` at a micro-operation that can run. */
INLINE int fetch(struct machine *m)
{
	if (code_op(m, m->next_op)->opcode != OP_FETCH)
		return WALK_GOES_ON;

	const struct code_block *block = code_block_for(m, m->bits[LANE_IP]);
	__u64 place = block->era_and_place - m->code.era;

	if (!((block->start ^ m->bits[LANE_IP]) | place / CODE_OPS)) {
		m->next_op = place;
		return WALK_GOES_ON;
	}

	/* Two calls in turn, since one within the other would take too much stack. */
	return (code_has_line(m) ? WALK_GOES_ON : code_read_line(m)) ?: code_decode_block(m);
}
