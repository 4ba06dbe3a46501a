/* What a micro-operation reads from the machine, and what it writes there. */
#pragma once

#include "../machine.h"

INLINE __u32 op_size(const struct micro_op *op)
{
	return 1U << op->size_log2;
}

INLINE __u32 op_source_size(const struct micro_op *op)
{
	return 1U << op->source_size_log2;
}

INLINE struct value operand_a(const struct machine *m, const struct micro_op *op)
{
	return value_truncate(lane_read(m, op->a), op_size(op));
}

INLINE struct value operand_b(const struct machine *m, const struct micro_op *op)
{
	return value_truncate(lane_read(m, op->b), op_source_size(op));
}

/* As on x86, a 4-byte result clears the top of a general register, and smaller ones keep it. */
INLINE void result_write(struct machine *m, const struct micro_op *op, struct value result)
{
	__u64 lane = MASKED(op->dst, LANE_MASK);
	__u32 size = op_size(op);

	result = value_truncate(result, size);
	if (size < 4 || lane >= LANE_FIRST_MERGING) {
		result.bits |= m->bits[lane] & ~size_mask(size);
		result.unknown |= m->unknown[lane] & ~byte_mask(size);
	}
	m->bits[lane] = result.bits;
	m->unknown[lane] = result.unknown;
}

/* Of the flags that `op` changes, those in `defined` take `flags`. The others become unknown. */
INLINE void flags_write(struct machine *m, const struct micro_op *op, __u32 flags, __u32 defined)
{
	__u32 changed = op->flags;

	m->flags = (m->flags & ~changed) | (flags & changed);
	m->unknown_flags = (m->unknown_flags & ~changed) | (~defined & changed);
}

/* `defined`, or no flag at all if an input was unknown. */
INLINE __u32 defined_if_known(__u32 defined, __u32 unknown)
{
	return defined & (is_nonzero(unknown) - 1);
}

INLINE struct value condition(const struct machine *m, const struct micro_op *op)
{
	return (struct value){ (__u32)op->immediate >> (m->flags & FLAGS_ALL) & 1,
			       m->unknown_flags & op->flags };
}

INLINE struct value operand_address(const struct machine *m, const struct micro_op *op)
{
	struct value base = lane_read(m, op->base);
	struct value index = lane_read(m, op->index);

	return (struct value){ base.bits + (index.bits << op->scale_log2) + op->displacement,
			       base.unknown | index.unknown };
}
