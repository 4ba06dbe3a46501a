/* Branches, which is where most unknowns finally end a walk. Each of these moves LANE_IP itself. */
#pragma once

#include "../path.h"
#include "pointers.h"

INLINE int go_on(struct machine *m)
{
	m->bits[LANE_IP] += INSTRUCTION_BYTES;
	return WALK_GOES_ON;
}

INLINE int branch_by(struct machine *m, __s64 instructions)
{
	return walk_branch_to(m, m->bits[LANE_IP] + instructions * INSTRUCTION_BYTES);
}

INLINE int branch_if(struct machine *m, struct value holds, __s64 instructions)
{
	if (holds.unknown)
		return WALK_UNKNOWN_CONDITION;
	return holds.bits ? branch_by(m, instructions) : go_on(m);
}

INLINE void link_if(struct machine *m, bool is_call)
{
	if (is_call)
		lane_write(m, LANE_LINK, known(m->bits[LANE_IP] + INSTRUCTION_BYTES));
}

/* cbz and cbnz. One known byte can show that a number is not zero. */
INLINE int branch_on_zero(struct machine *m, __u32 word)
{
	struct value tested = general_read(m, rd(word), general_size(word));

	if (tested.unknown && tested.bits & ~doubt_of(tested.unknown))
		tested = known(1);
	return branch_if(m,
			 (struct value){ is_nonzero(tested.bits) == bit(word, 24), tested.unknown },
			 signed_field(word, 5, 19));
}

/* tbz and tbnz. */
INLINE int branch_on_bit(struct machine *m, __u32 word)
{
	__u32 position = bit(word, 31) << 5 | field(word, 19, 5);
	struct value tested = general_read(m, rd(word), 8);

	return branch_if(m,
			 (struct value){ (tested.bits >> position & 1) == bit(word, 24),
					 tested.unknown >> position / 8 & 1 },
			 signed_field(word, 5, 14));
}

/* br, blr and ret, with and without a signature. A landing pad for BTI is a hint like any other. */
INLINE int branch_to_register(struct machine *m, __u32 word)
{
	__u32 lane = source_lane(rn(word));

	if (!matches(word, 0xffdffc1f, 0xd61f0000) && !matches(word, 0xfffffc1f, 0xd65f0000)) {
		if (matches(word, 0xfffffbff, 0xd65f0bff)) /* retaa, retab */
			lane = LANE_LINK;
		else if (!matches(word, 0xffdff81f, 0xd61f081f) &&
			 !matches(word, 0xffdff800, 0xd71f0800))
			return WALK_UNSUPPORTED_INSTRUCTION;
		pointer_convert(m, LANE_TEMP, lane, false);
		lane = LANE_TEMP;
	}

	struct value target = untagged(lane_read(m, lane));

	if (target.unknown)
		return WALK_UNKNOWN_TARGET;
	link_if(m, bit(word, 21));
	return walk_branch_to(m, target.bits);
}

GLOBAL int branch_execute(struct machine *m, __u32 word)
{
	if (!m)
		return WALK_FAULT;
	if (matches(word, 0xff000000, 0x54000000))
		return branch_if(m, condition(m, word), signed_field(word, 5, 19));
	if (matches(word, 0x7c000000, 0x14000000)) {
		link_if(m, bit(word, 31));
		return branch_by(m, signed_field(word, 0, 26));
	}
	if (matches(word, 0x7e000000, 0x34000000))
		return branch_on_zero(m, word);
	if (matches(word, 0x7e000000, 0x36000000))
		return branch_on_bit(m, word);
	return branch_to_register(m, word);
}
