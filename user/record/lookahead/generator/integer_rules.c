/* Instructions on general registers. */
#include "record/lookahead/generator/translation.h"

/* The micro-operation that does the instruction's real work, and so changes its flags. */
static struct micro_op *emit_main(struct translation *t, __u8 opcode, __u8 dst, __u8 a, __u8 b)
{
	struct micro_op *op = emit(t, opcode, dst, a, b, operand_size(t, 0));

	op->flags = t->changed_flags;
	return op;
}

/* dst = op(source), where the source may be narrower. */
static bool unary(struct translation *t, const struct rule *rule)
{
	if (t->regs[1] == LANE_IMMEDIATE && operand_size(t, 1) == 8) {
		emit_constant(t, t->regs[0], t->immediate);
		return true;
	}

	struct micro_op *op = emit_main(t, rule->opcode, t->regs[0], LANE_ZERO, t->regs[1]);

	if (t->regs[1] != LANE_IMMEDIATE)
		op->source_size_log2 = log2_of(operand_size(t, 1));
	return true;
}

/* dst = op(a, b), where `a` is the destination unless there are three operands. */
static bool binary(struct translation *t, const struct rule *rule)
{
	unsigned int last = t->instruction.operand_count_visible - 1;

	emit_main(t, rule->opcode, t->regs[0], t->regs[last - 1], t->regs[last]);
	return true;
}

/* Of a register with itself, the result is known even if the register is not. */
static bool cancelling(struct translation *t, const struct rule *rule)
{
	if (t->regs[0] != t->regs[1])
		return binary(t, rule);
	emit_main(t, rule->opcode, t->regs[0], LANE_ZERO, LANE_ZERO);
	return true;
}

static bool flags_only(struct translation *t, const struct rule *rule)
{
	emit_main(t, rule->opcode, LANE_DISCARD, t->regs[0], t->regs[1]);
	return true;
}

static bool by_one(struct translation *t, const struct rule *rule)
{
	emit_main(t, rule->opcode, t->regs[0], t->regs[0], LANE_IMMEDIATE)->immediate = 1;
	return true;
}

static bool complement(struct translation *t, const struct rule *rule)
{
	emit_main(t, OP_XOR, t->regs[0], t->regs[0], LANE_IMMEDIATE)->immediate = -1;
	return true;
}

static bool negate(struct translation *t, const struct rule *rule)
{
	emit_main(t, OP_SUBTRACT, t->regs[0], LANE_ZERO, t->regs[0]);
	return true;
}

static bool byte_swap(struct translation *t, const struct rule *rule)
{
	emit_main(t, OP_BYTE_SWAP, t->regs[0], LANE_ZERO, t->regs[0]);
	return operand_size(t, 0) > 2; /* otherwise undefined */
}

static bool load_address(struct translation *t, const struct rule *rule)
{
	emit_main(t, OP_ADDRESS, t->regs[0], LANE_ZERO, LANE_ZERO);
	return true;
}

static bool widen_accumulator(struct translation *t, const struct rule *rule)
{
	emit(t, OP_SIGN_EXTEND, LANE_RAX, LANE_ZERO, LANE_RAX, rule->size)->source_size_log2--;
	return true;
}

static bool sign_into_rdx(struct translation *t, const struct rule *rule)
{
	emit(t, OP_SHIFT_RIGHT_SIGNED, LANE_RDX, LANE_RAX, LANE_IMMEDIATE, rule->size)->immediate =
		8 * rule->size - 1;
	return true;
}

static void emit_wide_product(struct translation *t, __u8 opcode, __u8 high, __u8 low, __u8 a,
			      __u8 b)
{
	emit_main(t, opcode, LANE_TEMP, a, b);
	emit(t, OP_MULTIPLY, low, a, b, operand_size(t, 0));
	if (operand_size(t, 0) == 1)
		emit(t, OP_SET_HIGH_BYTE, low, low, LANE_TEMP, 2)->source_size_log2 = 0;
	else
		emit_move(t, high, LANE_TEMP, operand_size(t, 0));
}

static bool multiply(struct translation *t, const struct rule *rule)
{
	static const struct rule truncating = { .opcode = OP_MULTIPLY };

	if (t->instruction.operand_count_visible > 1)
		return binary(t, &truncating);
	emit_wide_product(t, rule->opcode, LANE_RDX, LANE_RAX, LANE_RAX, t->regs[0]);
	return true;
}

static bool multiply_rdx(struct translation *t, const struct rule *rule)
{
	emit_wide_product(t, OP_MULTIPLY_HIGH, t->regs[0], t->regs[1], LANE_RDX, t->regs[2]);
	return true;
}

static bool divide(struct translation *t, const struct rule *rule)
{
	emit_main(t, rule->opcode, LANE_RAX, LANE_RAX, t->regs[0]);
	emit_move(t, LANE_RDX, LANE_TEMP, operand_size(t, 0));
	return operand_size(t, 0) > 1; /* the 8-bit form uses AH instead */
}

static bool funnel_shift(struct translation *t, const struct rule *rule)
{
	emit_move(t, LANE_TEMP, t->regs[2], 1);
	emit_main(t, rule->opcode, t->regs[0], t->regs[0], t->regs[1]);
	return operand_size(t, 0) > 2; /* otherwise undefined for large counts */
}

static bool bit_test(struct translation *t, const struct rule *rule)
{
	bool only_tests = t->instruction.mnemonic == ZYDIS_MNEMONIC_BT;

	emit_main(t, rule->opcode, only_tests ? LANE_DISCARD : t->regs[0], t->regs[0], t->regs[1]);
	/* An index in a register can reach beyond a memory operand. */
	return t->regs[0] != LANE_MEMORY || t->regs[1] == LANE_IMMEDIATE;
}

/* XCHG and XADD. Memory is always the first operand, so it is stored before its address changes. */
static bool exchange(struct translation *t, const struct rule *rule)
{
	emit_move(t, LANE_TEMP, t->regs[0], operand_size(t, 0));
	emit_main(t, rule->opcode, t->regs[0], t->regs[0], t->regs[1]);
	if (t->regs[0] != t->regs[1])
		emit_move(t, t->regs[1], LANE_TEMP, operand_size(t, 0));
	/* Two stand-ins for one high byte would be written back in the wrong order. */
	return t->regs[0] != LANE_HIGH_BYTE_0 || t->regs[1] != LANE_HIGH_BYTE_1;
}

static bool compare_exchange(struct translation *t, const struct rule *rule)
{
	unsigned int size = operand_size(t, 0);

	if (t->regs[0] != LANE_MEMORY)
		return false;
	emit_move(t, LANE_TEMP, LANE_MEMORY, size);
	emit_main(t, OP_SUBTRACT, LANE_DISCARD, LANE_RAX, LANE_TEMP);
	set_condition(emit(t, OP_SELECT, LANE_MEMORY, LANE_TEMP, t->regs[1], size),
		      CONDITION_EQUAL);
	/* On success, even the 32-bit form leaves all of RAX alone. */
	set_condition(emit(t, OP_SELECT, LANE_RAX, LANE_TEMP, LANE_RAX, size == 4 ? 8 : size),
		      CONDITION_EQUAL);
	return true;
}

bool translate_string(struct translation *t)
{
	enum {
		MOVS = 0xa4,
		STOS = 0xaa
	}; /* the lowest bit of the opcode picks the width */
	const ZydisDecodedInstruction *instruction = &t->instruction;
	unsigned int kind = instruction->opcode & ~1U;

	if ((kind != MOVS && kind != STOS) || instruction->address_width != 64 ||
	    (instruction->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT | ZYDIS_ATTRIB_HAS_REPNE)))
		return false;

	struct micro_op *op = emit(t, kind == MOVS ? OP_STRING_COPY : OP_STRING_FILL, LANE_DISCARD,
				   LANE_ZERO, LANE_ZERO, operand_size(t, 0));

	op->immediate = !!(instruction->attributes & ZYDIS_ATTRIB_HAS_REP);
	return true;
}

const struct rule integer_rules[] = {
	RULE(MOV, unary, OP_MOVE),
	RULE(MOVNTI, unary, OP_MOVE),
	RULE(MOVZX, unary, OP_MOVE),
	RULE(MOVSX, unary, OP_SIGN_EXTEND),
	RULE(MOVSXD, unary, OP_SIGN_EXTEND),
	RULE(MOVBE, unary, OP_BYTE_SWAP),
	RULE(BSWAP, byte_swap),
	RULE(LEA, load_address),
	RULE(CBW, widen_accumulator, .size = 2),
	RULE(CWDE, widen_accumulator, .size = 4),
	RULE(CDQE, widen_accumulator, .size = 8),
	RULE(CWD, sign_into_rdx, .size = 2),
	RULE(CDQ, sign_into_rdx, .size = 4),
	RULE(CQO, sign_into_rdx, .size = 8),
	RULE(XCHG, exchange, OP_MOVE),
	RULE(XADD, exchange, OP_ADD),
	RULE(CMPXCHG, compare_exchange),

	RULE(ADD, binary, OP_ADD),
	RULE(ADC, binary, OP_ADD_CARRY),
	RULE(SUB, cancelling, OP_SUBTRACT),
	RULE(SBB, cancelling, OP_SUBTRACT_BORROW),
	RULE(CMP, flags_only, OP_SUBTRACT),
	RULE(INC, by_one, OP_ADD),
	RULE(DEC, by_one, OP_SUBTRACT),
	RULE(NEG, negate),
	RULE(MUL, multiply, OP_MULTIPLY_HIGH),
	RULE(IMUL, multiply, OP_MULTIPLY_HIGH_SIGNED),
	RULE(MULX, multiply_rdx),
	RULE(DIV, divide, OP_DIVIDE),
	RULE(IDIV, divide, OP_DIVIDE_SIGNED),

	RULE(AND, binary, OP_AND),
	RULE(OR, binary, OP_OR),
	RULE(XOR, cancelling, OP_XOR),
	RULE(TEST, flags_only, OP_AND),
	RULE(NOT, complement),
	RULE(ANDN, binary, OP_AND_NOT),

	RULE(SHL, binary, OP_SHIFT_LEFT),
	RULE(SHLX, binary, OP_SHIFT_LEFT),
	RULE(SHR, binary, OP_SHIFT_RIGHT),
	RULE(SHRX, binary, OP_SHIFT_RIGHT),
	RULE(SAR, binary, OP_SHIFT_RIGHT_SIGNED),
	RULE(SARX, binary, OP_SHIFT_RIGHT_SIGNED),
	RULE(ROL, binary, OP_ROTATE_LEFT),
	RULE(ROR, binary, OP_ROTATE_RIGHT),
	RULE(RORX, binary, OP_ROTATE_RIGHT),
	RULE(SHLD, funnel_shift, OP_FUNNEL_LEFT),
	RULE(SHRD, funnel_shift, OP_FUNNEL_RIGHT),

	RULE(BT, bit_test, OP_BIT_SET),
	RULE(BTS, bit_test, OP_BIT_SET),
	RULE(BTR, bit_test, OP_BIT_RESET),
	RULE(BTC, bit_test, OP_BIT_FLIP),
	RULE(BSF, unary, OP_LOWEST_BIT_INDEX),
	RULE(BSR, unary, OP_HIGHEST_BIT_INDEX),
	RULE(TZCNT, unary, OP_TRAILING_ZEROS),
	RULE(LZCNT, unary, OP_LEADING_ZEROS),
	RULE(POPCNT, unary, OP_COUNT_BITS),
	RULE(BLSI, unary, OP_LOWEST_BIT),
	RULE(BLSMSK, unary, OP_MASK_TO_LOWEST_BIT),
	RULE(BLSR, unary, OP_RESET_LOWEST_BIT),
	RULE(BZHI, binary, OP_ZERO_HIGH_BITS),
	RULE(BEXTR, binary, OP_EXTRACT_FIELD),
	RULE(PDEP, binary, OP_DEPOSIT_BITS),
	RULE(PEXT, binary, OP_GATHER_BITS),
	{ 0 },
};
