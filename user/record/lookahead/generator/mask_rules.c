/* AVX-512's mask registers. Zydis gives them all one size, so each rule has its own. */
#include "record/lookahead/generator/translation.h"

/* The lowest `size` bytes, with zeros above. */
static void emit_widened(struct translation *t, __u8 dst, __u8 source, unsigned int size)
{
	emit_move(t, dst, source, dst == LANE_MEMORY ? size : 8)->source_size_log2 = log2_of(size);
}

static struct micro_op *emit_with_constant(struct translation *t, __u8 opcode, __u8 dst, __u8 a,
					   int constant, unsigned int size)
{
	struct micro_op *op = emit(t, opcode, dst, a, LANE_IMMEDIATE, size);

	op->immediate = constant;
	return op;
}

static bool move(struct translation *t, const struct rule *rule)
{
	emit_widened(t, t->regs[0], t->regs[1], rule->size);
	return true;
}

/* Of a register with itself, XOR is known even if the register is not. */
static void emit_logic(struct translation *t, const struct rule *rule)
{
	if (rule->opcode == OP_XOR && t->regs[1] == t->regs[2])
		emit_move(t, LANE_TEMP, LANE_ZERO, 8);
	else
		emit(t, rule->opcode, LANE_TEMP, t->regs[1], t->regs[2], MAX(rule->size, 4));
}

static bool logic(struct translation *t, const struct rule *rule)
{
	emit_logic(t, rule);
	emit_widened(t, t->regs[0], LANE_TEMP, rule->size);
	return true;
}

static void emit_complement(struct translation *t, __u8 source, unsigned int size)
{
	emit_with_constant(t, OP_XOR, LANE_TEMP, source, -1, 8);
	emit_widened(t, t->regs[0], LANE_TEMP, size);
}

static bool negated_logic(struct translation *t, const struct rule *rule)
{
	emit_logic(t, rule);
	emit_complement(t, LANE_TEMP, rule->size);
	return true;
}

static bool complement(struct translation *t, const struct rule *rule)
{
	emit_complement(t, t->regs[1], rule->size);
	return true;
}

static bool unpack(struct translation *t, const struct rule *rule)
{
	emit_widened(t, LANE_TEMP, t->regs[1], rule->size);
	emit_with_constant(t, OP_SHIFT_LEFT, LANE_TEMP, LANE_TEMP, 8 * rule->size, 8);
	emit(t, OP_OR, t->regs[0], LANE_TEMP, t->regs[2], 8)->source_size_log2 =
		log2_of(rule->size);
	return true;
}

/* The zero flag tells of a OP b; the carry of all ones after OR, or b within a after AND. */
static bool test(struct translation *t, const struct rule *rule)
{
	emit_with_constant(t, OP_OR, LANE_DISCARD, LANE_ZERO, 1, 8)->flags = FLAGS_ALL;
	emit(t, rule->opcode, LANE_TEMP, t->regs[0], t->regs[1], rule->size)->flags = FLAG_ZERO;
	if (rule->opcode == OP_AND) {
		emit(t, OP_XOR, LANE_TEMP, LANE_TEMP, t->regs[1], rule->size);
		emit_with_constant(t, OP_XOR, LANE_TEMP, LANE_TEMP, -1, rule->size);
	}
	emit_with_constant(t, OP_ADD, LANE_DISCARD, LANE_TEMP, 1, rule->size)->flags = FLAG_CARRY;
	return true;
}

const struct rule mask_rules[] = {
	EACH_WIDTH(KMOV, move, OP_MOVE),
	EACH_WIDTH(KAND, logic, OP_AND),
	EACH_WIDTH(KANDN, logic, OP_AND_NOT),
	EACH_WIDTH(KOR, logic, OP_OR),
	EACH_WIDTH(KXOR, logic, OP_XOR),
	EACH_WIDTH(KXNOR, negated_logic, OP_XOR),
	EACH_WIDTH(KNOT, complement, OP_XOR),
	EACH_WIDTH(KORTEST, test, OP_OR),
	EACH_WIDTH(KTEST, test, OP_AND),
	RULE(KUNPCKBW, unpack, .size = 1),
	RULE(KUNPCKWD, unpack, .size = 2),
	RULE(KUNPCKDQ, unpack, .size = 4),
	{ 0 },
};
