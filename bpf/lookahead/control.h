/* Control flow: where branches are noted, and where most unknowns finally end a walk. */
#pragma once

#include "machine.h"

/*
 * Sets `target` to where `op` leads. A call's return address is left in LANE_MEMORY, for the store
 * stage. Not for a conditional jump that falls through.
 */
INLINE int control_execute(struct machine *m, const struct micro_op *op, struct value address,
			   __u64 *target)
{
	__u32 opcode = op->opcode;
	struct value destination = known(m->bits[LANE_IP] + op->immediate);

	if (opcode == OP_JUMP_INDIRECT || opcode >= OP_CALL_INDIRECT)
		destination = lane_read(m, op->b);
	if (destination.unknown)
		return WALK_UNKNOWN_TARGET;
	if (opcode == OP_RETURN) {
		m->bits[LANE_RSP] += 8;
	} else if (opcode >= OP_CALL) {
		if (address.unknown)
			return WALK_UNKNOWN_STORE;
		m->bits[LANE_RSP] = address.bits;
		lane_write(m, LANE_MEMORY, known(m->bits[LANE_IP] + op->length));
	}
	*target = destination.bits;
	return WALK_GOES_ON;
}

INLINE int branch_take(struct machine *m, __u64 target)
{
	__u32 count = m->walk.branch_count;

	m->walk.branches[MASKED(count, WALK_MAX_BRANCHES - 1)] =
		(struct walk_branch){ m->bits[LANE_IP], target };
	m->walk.branch_count = ++count;
	m->bits[LANE_IP] = target;
	m->next_op = 0;
	return count < m->branch_limit ? WALK_GOES_ON : WALK_FULL_DEPTH;
}

INLINE int jump_if(struct machine *m, const struct micro_op *op)
{
	struct value holds = condition(m, op);

	if (holds.unknown)
		return WALK_UNKNOWN_CONDITION;
	if (holds.bits)
		return branch_take(m, m->bits[LANE_IP] + op->displacement);
	m->bits[LANE_IP] += op->length;
	m->next_op++;
	return WALK_GOES_ON;
}
