/* Branches, conditions and the stack. */
#include "record/lookahead/generator/translation.h"

/* The low four bits of the opcode: a test, and in the lowest bit its negation. */
enum condition_test {
	TEST_OVERFLOW,
	TEST_BELOW,
	TEST_EQUAL,
	TEST_BELOW_OR_EQUAL,
	TEST_SIGN,
	TEST_PARITY,
	TEST_LESS,
	TEST_LESS_OR_EQUAL,
};

/* A test holds if one of `any` is set, or if exactly one of `either` is. */
static const struct {
	__u8 any;
	__u8 either;
} tests[] = {
	[TEST_OVERFLOW] = { FLAG_OVERFLOW },
	[TEST_BELOW] = { FLAG_CARRY },
	[TEST_EQUAL] = { FLAG_ZERO },
	[TEST_BELOW_OR_EQUAL] = { FLAG_CARRY | FLAG_ZERO },
	[TEST_SIGN] = { FLAG_SIGN },
	[TEST_PARITY] = { FLAG_PARITY },
	[TEST_LESS] = { 0, FLAG_SIGN | FLAG_OVERFLOW },
	[TEST_LESS_OR_EQUAL] = { FLAG_ZERO, FLAG_SIGN | FLAG_OVERFLOW },
};

void set_condition(struct micro_op *op, unsigned int condition)
{
	unsigned int test = condition >> 1 & 7;
	__u32 truth = 0;

	for (unsigned int flags = 0; flags <= FLAGS_ALL; flags++) {
		if ((flags & tests[test].any) || __builtin_parity(flags & tests[test].either))
			truth |= 1U << flags;
	}
	op->immediate = (__s32)(condition & 1 ? ~truth : truth);
	op->flags = tests[test].any | tests[test].either;
}

bool translate_conditional_move(struct translation *t)
{
	set_condition(emit(t, OP_SELECT, t->regs[0], t->regs[0], t->regs[1], operand_size(t, 0)),
		      t->instruction.opcode);
	return true;
}

bool translate_set_condition(struct translation *t)
{
	set_condition(emit(t, OP_CONDITION, t->regs[0], LANE_ZERO, LANE_ZERO, 1),
		      t->instruction.opcode);
	return true;
}

/* AMD and Intel disagree on what an operand-size prefix does to a branch, unless REX.W voids it. */
static bool is_plain_branch(const struct translation *t)
{
	const ZydisDecodedInstruction *instruction = &t->instruction;

	for (unsigned int i = 0; i < instruction->raw.prefix_count; i++) {
		if (instruction->raw.prefixes[i].value == 0x66 && !instruction->raw.rex.W)
			return false;
	}
	return instruction->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR;
}

/* Makes the immediate relative to the start of the instruction. False if it no longer fits. */
static bool rebase_target(struct translation *t)
{
	t->immediate += t->instruction.length;
	return t->immediate == (__s32)t->immediate;
}

bool translate_conditional_jump(struct translation *t)
{
	unsigned int row = t->instruction.opcode & 0xf0;

	/* The other rows hold LOOP, JRCXZ and XBEGIN. */
	if ((row != 0x70 && row != 0x80) || is_vex(t) || !is_plain_branch(t) || !rebase_target(t))
		return false;

	struct micro_op *op = emit(t, OP_JUMP_IF, LANE_DISCARD, LANE_ZERO, LANE_ZERO, 8);

	op->displacement = (__s32)t->immediate;
	set_condition(op, t->instruction.opcode);
	return true;
}

static bool jump(struct translation *t, const struct rule *rule)
{
	bool is_direct = t->regs[0] == LANE_IMMEDIATE;

	if (!is_plain_branch(t) || !rebase_target(t))
		return false;
	emit(t, is_direct ? OP_JUMP : OP_JUMP_INDIRECT, LANE_DISCARD, LANE_ZERO, t->regs[0], 8);
	return true;
}

/* A micro-operation has one memory operand, so another must be loaded beforehand. */
static void emit_onto_stack(struct translation *t, __u8 opcode)
{
	__u8 source = t->regs[0];

	if (source == LANE_MEMORY) {
		emit_move(t, LANE_TEMP, source, 8);
		source = LANE_TEMP;
	}
	translation_use_memory(t, LANE_RSP, -8, 8);
	emit(t, opcode, LANE_MEMORY, LANE_ZERO, source, 8);
}

static bool call(struct translation *t, const struct rule *rule)
{
	if (!is_plain_branch(t) || !rebase_target(t))
		return false;
	emit_onto_stack(t, t->regs[0] == LANE_IMMEDIATE ? OP_CALL : OP_CALL_INDIRECT);
	return true;
}

static bool plain_return(struct translation *t, const struct rule *rule)
{
	if (!is_plain_branch(t) || t->instruction.operand_count_visible)
		return false;
	translation_use_memory(t, LANE_RSP, 0, 8);
	emit(t, OP_RETURN, LANE_DISCARD, LANE_ZERO, LANE_MEMORY, 8);
	return true;
}

static bool push(struct translation *t, const struct rule *rule)
{
	emit_onto_stack(t, OP_PUSH);
	return t->instruction.operand_width == 64;
}

static bool emit_pop(struct translation *t, __u8 dst)
{
	translation_use_memory(t, LANE_RSP, 0, 8);
	emit(t, OP_POP, dst, LANE_ZERO, LANE_MEMORY, 8);
	return t->instruction.operand_width == 64 && dst != LANE_MEMORY;
}

static bool pop(struct translation *t, const struct rule *rule)
{
	return emit_pop(t, t->regs[0]);
}

static bool leave(struct translation *t, const struct rule *rule)
{
	emit_move(t, LANE_RSP, LANE_RBP, 8);
	return emit_pop(t, LANE_RBP);
}

/* The one kind that a walk can pass stores the time, as two numbers. */
void translate_system_call(struct translation *t)
{
	emit(t, OP_SYSTEM_CALL, LANE_DISCARD, LANE_ZERO, LANE_ZERO, 8);
	translation_use_memory(t, LANE_ADDRESS, 0, 16);
	emit_lanes(t, LANE_MEMORY,
		   (__u8[]){ LANE_CONTROL, LANE_CONTROL + 1, LANE_ZERO, LANE_ZERO });
}

const struct rule control_rules[] = {
	RULE(JMP, jump),
	RULE(CALL, call),
	RULE(RET, plain_return),
	RULE(PUSH, push),
	RULE(POP, pop),
	RULE(LEAVE, leave),
	{ 0 },
};
