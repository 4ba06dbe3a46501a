/* SSE and AVX2 instructions that compute element by element. */
#include "record/lookahead/generator/translation.h"

static bool binary(struct translation *t, const struct rule *rule)
{
	emit_vector(t, rule->opcode, t->regs[0], first_source(t), t->regs[last_source(t)],
		    rule->size);
	return true;
}

/* Of a register with itself, the result is known even if the register is not. */
static bool cancelling(struct translation *t, const struct rule *rule)
{
	if (first_source(t) != t->regs[last_source(t)])
		return binary(t, rule);
	emit_vector(t, rule->opcode, t->regs[0], LANE_ZERO, LANE_ZERO, rule->size);
	return true;
}

static bool shift(struct translation *t, const struct rule *rule)
{
	emit_vector(t, rule->opcode, t->regs[0], t->regs[last_source(t)], LANE_ZERO, rule->size)
		->immediate = (__u8)t->immediate;
	/* The other forms take the count from a vector. */
	return t->regs[t->instruction.operand_count_visible - 1] == LANE_IMMEDIATE;
}

static bool sign_mask(struct translation *t, const struct rule *rule)
{
	emit_vector(t, OP_SIGN_MASK, t->regs[0], LANE_ZERO, t->regs[1], rule->size);
	return true;
}

static bool test(struct translation *t, const struct rule *rule)
{
	/* Zydis 4.0 omits the flags that VPTEST clears. */
	emit_vector(t, OP_VECTOR_TEST, LANE_DISCARD, t->regs[0], t->regs[1], 1)->flags = FLAGS_ALL;
	return true;
}

static bool string_index(struct translation *t, const struct rule *rule)
{
	struct micro_op *op = emit_vector(t, OP_STRING_INDEX, LANE_RCX, t->regs[0], t->regs[1], 1);

	op->flags = FLAGS_ALL;
	op->immediate = (__s32)t->immediate & (2 * INDEX_LAST - 1);
	return !(t->immediate & (INDEX_OF_WORDS | INDEX_BY_RANGE_OR_SUBSTRING));
}

static bool aes_encrypt(struct translation *t, const struct rule *rule)
{
	emit_vector(t, OP_AES_ROUND, LANE_VECTOR_TEMP, first_source(t), LANE_ZERO, 1);
	emit_vector(t, OP_VECTOR_XOR, t->regs[0], LANE_VECTOR_TEMP, t->regs[last_source(t)], 1);
	return vector_size(t) < VECTOR_BYTES;
}

/* (b & mask) | (a & ~mask), where the mask spreads the sign of each element of a third operand. */
static bool blend_by_sign(struct translation *t, const struct rule *rule)
{
	__u8 signs = is_vex(t) ? t->regs[3] : LANE_YMM0;
	__u8 a = t->regs[is_vex(t)];
	__u8 b = t->regs[is_vex(t) + 1];

	emit_vector(t, OP_VECTOR_GREATER, LANE_CONTROL, LANE_ZERO, signs, rule->size);
	emit_vector(t, OP_VECTOR_AND, LANE_VECTOR_TEMP, LANE_CONTROL, b, 1);
	emit_vector(t, OP_VECTOR_AND_NOT, LANE_CONTROL, LANE_CONTROL, a, 1);
	emit_vector(t, OP_VECTOR_OR, t->regs[0], LANE_CONTROL, LANE_VECTOR_TEMP, 1);
	return true;
}

static bool zero_upper_halves(struct translation *t, const struct rule *rule)
{
	emit(t, OP_ZERO_UPPER_HALVES, LANE_DISCARD, LANE_ZERO, LANE_ZERO, 8);
	return true;
}

#define LOGIC(name, translate, opcode)                                                           \
	SSE_AND_AVX(P##name, translate, opcode, 1), SSE_AND_AVX(name##PS, translate, opcode, 1), \
		SSE_AND_AVX(name##PD, translate, opcode, 1)
#define UP_TO_32_BITS(name, translate, opcode)                                                  \
	SSE_AND_AVX(name##B, translate, opcode, 1), SSE_AND_AVX(name##W, translate, opcode, 2), \
		SSE_AND_AVX(name##D, translate, opcode, 4)
#define UP_TO_64_BITS(name, translate, opcode) \
	UP_TO_32_BITS(name, translate, opcode), SSE_AND_AVX(name##Q, translate, opcode, 8)

const struct rule vector_rules[] = {
	LOGIC(AND, binary, OP_VECTOR_AND),
	LOGIC(ANDN, cancelling, OP_VECTOR_AND_NOT),
	LOGIC(OR, binary, OP_VECTOR_OR),
	LOGIC(XOR, cancelling, OP_VECTOR_XOR),
	UP_TO_64_BITS(PADD, binary, OP_VECTOR_ADD),
	UP_TO_64_BITS(PSUB, cancelling, OP_VECTOR_SUBTRACT),
	UP_TO_64_BITS(PCMPEQ, cancelling, OP_VECTOR_EQUAL),
	UP_TO_64_BITS(PCMPGT, cancelling, OP_VECTOR_GREATER),
	UP_TO_32_BITS(PMINU, binary, OP_VECTOR_MINIMUM),
	UP_TO_32_BITS(PMAXU, binary, OP_VECTOR_MAXIMUM),
	UP_TO_32_BITS(PMINS, binary, OP_VECTOR_MINIMUM_SIGNED),
	UP_TO_32_BITS(PMAXS, binary, OP_VECTOR_MAXIMUM_SIGNED),
	SSE_AND_AVX(PSUBUSB, cancelling, OP_VECTOR_SUBTRACT_TO_ZERO, 1),
	SSE_AND_AVX(PSUBUSW, cancelling, OP_VECTOR_SUBTRACT_TO_ZERO, 2),
	SSE_AND_AVX(PSLLW, shift, OP_VECTOR_SHIFT_LEFT, 2),
	SSE_AND_AVX(PSLLD, shift, OP_VECTOR_SHIFT_LEFT, 4),
	SSE_AND_AVX(PSLLQ, shift, OP_VECTOR_SHIFT_LEFT, 8),
	SSE_AND_AVX(PSRLW, shift, OP_VECTOR_SHIFT_RIGHT, 2),
	SSE_AND_AVX(PSRLD, shift, OP_VECTOR_SHIFT_RIGHT, 4),
	SSE_AND_AVX(PSRLQ, shift, OP_VECTOR_SHIFT_RIGHT, 8),
	SSE_AND_AVX(PSRAW, shift, OP_VECTOR_SHIFT_RIGHT_SIGNED, 2),
	SSE_AND_AVX(PSRAD, shift, OP_VECTOR_SHIFT_RIGHT_SIGNED, 4),
	SSE_AND_AVX(PSHUFB, binary, OP_SHUFFLE_IN_HALVES, 1),
	SSE_AND_AVX(PBLENDVB, blend_by_sign, .size = 1),
	SSE_AND_AVX(BLENDVPS, blend_by_sign, .size = 4),
	SSE_AND_AVX(BLENDVPD, blend_by_sign, .size = 8),
	SSE_AND_AVX(PMOVMSKB, sign_mask, .size = 1),
	SSE_AND_AVX(MOVMSKPS, sign_mask, .size = 4),
	SSE_AND_AVX(MOVMSKPD, sign_mask, .size = 8),
	SSE_AND_AVX(PTEST, test),
	SSE_AND_AVX(PCMPISTRI, string_index),
	SSE_AND_AVX(AESENC, aes_encrypt),
	RULE(VZEROUPPER, zero_upper_halves),
	{ 0 },
};
