/* Control flow: where branches are noted, and where most unknowns finally end a walk. */
#pragma once

#include "../path.h"
#include "operands.h"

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
	m->next_op = 0;
	return walk_branch_to(m, target);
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

/*
 * Leaves the time in LANE_CONTROL and where it goes in LANE_ADDRESS, for the next micro-operation
 * to store. Any other system call ends the walk.
 */
GLOBAL int system_call(struct machine *m)
{
	struct clock_reading reading;

	if (!m || !clock_answer(m, lane_read(m, LANE_RAX), lane_read(m, LANE_RDI),
				lane_read(m, LANE_RSI), &reading))
		return WALK_SYSTEM_CALL;
	lane_write(m, LANE_CONTROL, known(reading.seconds));
	lane_write(m, LANE_CONTROL + 1, known(reading.fraction));
	lane_write(m, LANE_ADDRESS, known(reading.address));
	lane_write(m, LANE_RAX, known(0));
	lane_write(m, LANE_RCX, unknown_value());
	lane_write(m, LANE_R11, unknown_value());
	return WALK_GOES_ON;
}
