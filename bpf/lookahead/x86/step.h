/* Running x86-64 code, a micro-operation at a time. */
#pragma once

#include "arithmetic.h"
#include "bits.h"
#include "control.h"
#include "fetch.h"
#include "float.h"
#include "integer.h"
#include "string_ops.h"
#include "vector.h"

#define RFLAGS_DIRECTION (1U << 10)

/* The caller has set `bits` for the general registers, LANE_IP and LANE_FS_BASE. */
INLINE void walk_begin(struct machine *m, __u64 rflags, __u32 branch_limit,
		       bool mappings_may_change)
{
	for (int reg = 0; reg < LANE_COUNT; reg += 8)
		*(volatile unaligned_u64 *)&m->unknown[reg] = reg < LANE_K0 ? 0 : ~0ULL;
	m->flags = flags_from_rflags(rflags);
	m->unknown_flags = 0;
	m->strings_go_down = rflags & RFLAGS_DIRECTION;
	m->next_op = 0;
	m->decoded.ops[0].opcode = OP_FETCH;
	m->decoded.op_count = 1;
	walk_reset(m, branch_limit, mappings_may_change);
}

INLINE int execute_uncommon(struct machine *m, const struct micro_op *op)
{
	__u32 opcode = op->opcode;

	((unaligned_u64 *)&m->op)[0] = ((const unaligned_u64 *)op)[0];
	((unaligned_u64 *)&m->op)[1] = ((const unaligned_u64 *)op)[1];
	if (opcode < OP_FIRST_BITS)
		return arithmetic_execute(m);
	if (opcode < OP_FIRST_FLOAT)
		return bits_execute(m);
	if (opcode < OP_FIRST_VECTOR)
		return float_execute(m);
	if (opcode < OP_FIRST_STRING)
		return vector_execute(m);
	if (opcode < OP_SYSTEM_CALL)
		return string_execute(m);
	return opcode == OP_SYSTEM_CALL ? system_call(m) : memory_synchronize(m);
}

/* The three stages of a micro-operation. If it is a branch, it sets `target`. */
INLINE int execute(struct machine *m, const struct micro_op *op, __u32 opcode, __u64 *target)
{
	struct value address = operand_address(m, op);
	int end = op->loads ? memory_load(m, address, op_source_size(op)) : WALK_GOES_ON;

	if (end)
		return end;
	m->bits[LANE_IMMEDIATE] = (__s64)op->immediate;
	if (opcode < OP_MOVE)
		end = control_execute(m, op, address, target);
	else if (opcode < OP_FIRST_ARITHMETIC)
		result_write(m, op, integer_execute(m, op, address));
	else
		end = execute_uncommon(m, op);
	if (end || !op->stores)
		return end;
	return memory_store(m, address, op_source_size(op));
}

/* Runs one micro-operation. */
INLINE int walk_step(struct machine *m)
{
	int end = fetch(m);

	if (end)
		return end;

	const struct micro_op *op = code_op(m, m->next_op);
	__u32 opcode = op->opcode;
	__u64 target = 0;

	m->walk.steps++;
	if (opcode == OP_JUMP_IF)
		return jump_if(m, op);
	if (opcode == OP_STOP)
		return op->immediate ? op->immediate : WALK_UNSUPPORTED_INSTRUCTION;
	end = execute(m, op, opcode, &target);
	if (end)
		return end;
	if (opcode < OP_MOVE)
		return branch_take(m, target);
	m->bits[LANE_IP] += op->length;
	m->next_op++;
	return WALK_GOES_ON;
}
