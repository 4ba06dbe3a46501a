/* Scalar floating point in SSE and AVX. */
#include "record/lookahead/generator/translation.h"

/* Computes the lowest number of the destination. In AVX, the rest comes from `rest`. */
static struct micro_op *emit_scalar(struct translation *t, __u8 opcode, __u8 a, __u8 b, __u8 rest,
				    unsigned int size)
{
	if (!is_vex(t))
		return emit(t, opcode, t->regs[0], a, b, size);
	if (size < 8)
		emit_move(t, LANE_VECTOR_TEMP, rest, 8);

	struct micro_op *op = emit(t, opcode, LANE_VECTOR_TEMP, a, b, size);

	emit_lanes(t, t->regs[0], (__u8[]){ LANE_VECTOR_TEMP, rest + 1, LANE_ZERO, LANE_ZERO });
	return op;
}

static struct micro_op *emit_binary(struct translation *t, const struct rule *rule)
{
	return emit_scalar(t, rule->opcode, first_source(t), t->regs[last_source(t)],
			   first_source(t), rule->size);
}

static bool binary(struct translation *t, const struct rule *rule)
{
	emit_binary(t, rule);
	return true;
}

static bool convert(struct translation *t, const struct rule *rule)
{
	unsigned int source_size = rule->other_size ?: operand_size(t, last_source(t));

	emit_binary(t, rule)->source_size_log2 = log2_of(source_size);
	return true;
}

static bool truncate_to_integer(struct translation *t, const struct rule *rule)
{
	emit(t, OP_FLOAT_TRUNCATE, t->regs[0], LANE_ZERO, t->regs[1], operand_size(t, 0))
		->source_size_log2 = log2_of(rule->size);
	return true;
}

static bool round_to_whole(struct translation *t, const struct rule *rule)
{
	enum {
		MODE = 3,
		USES_MXCSR = 4
	};

	emit_binary(t, rule)->immediate = (__s32)t->immediate & MODE;
	return !(t->immediate & USES_MXCSR);
}

static bool compare(struct translation *t, const struct rule *rule)
{
	emit(t, OP_FLOAT_COMPARE, LANE_DISCARD, t->regs[0], t->regs[1], rule->size)->flags =
		t->changed_flags;
	return true;
}

static bool test_predicate(struct translation *t, const struct rule *rule)
{
	/* Bit 2 negates one of these, and in AVX bit 3 flips the answer for a NaN. */
	static const __u8 orders[] = { ORDER_EQUAL, ORDER_LESS, ORDER_LESS | ORDER_EQUAL,
				       ORDER_UNORDERED };
	int accepted = orders[t->immediate & 3];

	if (t->immediate & 4)
		accepted = ~accepted;
	if (is_vex(t) && (t->immediate & 8))
		accepted ^= ORDER_UNORDERED;
	emit_binary(t, rule)->immediate = accepted;
	return true;
}

/*
 * Two roundings instead of one, but the range of the rounded product holds the exact one. Bits 4
 * and 5 of the opcode tell the order of the operands, and bit 2 whether the product is negated.
 */
static bool fused_multiply(struct translation *t, const struct rule *rule)
{
	static const __u8 orders[][3] = { [1] = { 0, 2, 1 }, [2] = { 1, 0, 2 }, [3] = { 1, 2, 0 } };
	const __u8 *order = orders[t->instruction.opcode >> 4 & 3];
	bool is_negated = t->instruction.opcode & 4;
	__u8 product = LANE_CONTROL;
	__u8 addend = t->regs[order[2]];

	emit(t, OP_FLOAT_MULTIPLY, product, t->regs[order[0]], t->regs[order[1]], rule->size);
	emit_scalar(t, rule->opcode, is_negated ? addend : product, is_negated ? product : addend,
		    t->regs[0], rule->size);
	return true;
}

#define SCALAR(name, translate, opcode) \
	SSE_AND_AVX(name##SS, translate, opcode, 4), SSE_AND_AVX(name##SD, translate, opcode, 8)
#define FUSED_IN_ORDER(name, opcode) \
	RULE(name##SS, fused_multiply, opcode, 4), RULE(name##SD, fused_multiply, opcode, 8)
#define FUSED(name, opcode)                                                   \
	FUSED_IN_ORDER(name##132, opcode), FUSED_IN_ORDER(name##213, opcode), \
		FUSED_IN_ORDER(name##231, opcode)

const struct rule float_rules[] = {
	SCALAR(ADD, binary, OP_FLOAT_ADD),
	SCALAR(SUB, binary, OP_FLOAT_SUBTRACT),
	SCALAR(MUL, binary, OP_FLOAT_MULTIPLY),
	SCALAR(DIV, binary, OP_FLOAT_DIVIDE),
	SCALAR(MIN, binary, OP_FLOAT_MINIMUM),
	SCALAR(MAX, binary, OP_FLOAT_MAXIMUM),
	SCALAR(COMI, compare, OP_FLOAT_COMPARE),
	SCALAR(UCOMI, compare, OP_FLOAT_COMPARE),
	SCALAR(CMP, test_predicate, OP_FLOAT_TEST),
	SCALAR(ROUND, round_to_whole, OP_FLOAT_ROUND),
	SCALAR(CVTSI2, convert, OP_FLOAT_FROM_INTEGER),
	SSE_AND_AVX(CVTSS2SD, convert, OP_FLOAT_RESIZE, 8, 4),
	SSE_AND_AVX(CVTSD2SS, convert, OP_FLOAT_RESIZE, 4, 8),
	SSE_AND_AVX(CVTTSS2SI, truncate_to_integer, .size = 4),
	SSE_AND_AVX(CVTTSD2SI, truncate_to_integer, .size = 8),
	FUSED(VFMADD, OP_FLOAT_ADD),
	FUSED(VFMSUB, OP_FLOAT_SUBTRACT),
	FUSED(VFNMADD, OP_FLOAT_SUBTRACT),
	{ 0 },
};
