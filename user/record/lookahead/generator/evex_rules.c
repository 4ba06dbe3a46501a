/*
 * The AVX-512 instructions that string functions use. Of 512-bit instructions they need only moves,
 * broadcasts and comparisons, which take the top 256 bits in a second pass.
 */
#include "record/lookahead/generator/translation.h"

static bool is_masked(const struct translation *t)
{
	return t->mask != LANE_K0;
}

static bool has_top(const struct translation *t)
{
	return t->instruction.avx.vector_length > 8 * VECTOR_BYTES;
}

static bool keeps_unselected(const struct translation *t)
{
	return is_masked(t) && !t->instruction.raw.evex.z;
}

static bool advance_memory_to_top(struct translation *t)
{
	t->memory_is_loaded = false;
	return !__builtin_add_overflow(t->memory.displacement, VECTOR_BYTES,
				       &t->memory.displacement);
}

static void emit_blend(struct translation *t, __u8 dst, __u8 unselected, __u8 selected,
		       unsigned int element_size, unsigned int first_element)
{
	emit_vector(t, OP_BLEND, dst, unselected, selected, element_size)->immediate =
		(__s32)(t->mask | first_element << 8);
}

/* Copies `source` to `dst`, but for the elements that the mask leaves to `old` or to zeros. */
static void emit_selected(struct translation *t, __u8 dst, __u8 old, __u8 source,
			  unsigned int element_size, unsigned int first_element)
{
	if (is_masked(t))
		emit_blend(t, dst, keeps_unselected(t) ? old : LANE_ZERO, source, element_size,
			   first_element);
	else
		emit_vector(t, OP_VECTOR_OR, dst, LANE_ZERO, source, 1);
}

static bool move(struct translation *t, const struct rule *rule)
{
	__u8 dst = t->regs[0], source = t->regs[1];
	__u8 old_top = dst == LANE_MEMORY ? dst : LANE_VECTOR_TEMP;
	__u8 top = source == LANE_MEMORY ? source : LANE_CONTROL;

	/* First, since a write to a register forgets its top. */
	if (has_top(t) && top != source)
		emit_vector(t, OP_GET_TOP, top, LANE_ZERO, source, 1);
	if (has_top(t) && old_top != dst && keeps_unselected(t))
		emit_vector(t, OP_GET_TOP, old_top, LANE_ZERO, dst, 1);
	emit_selected(t, dst, dst, source, rule->size, 0);
	if (!has_top(t))
		return true;
	if (!advance_memory_to_top(t))
		return false;
	if (dst == LANE_MEMORY || is_masked(t)) {
		emit_selected(t, old_top, old_top, top, rule->size, VECTOR_BYTES / rule->size);
		top = old_top;
	}
	if (dst != LANE_MEMORY)
		emit_vector(t, OP_SET_TOP, dst, LANE_ZERO, top, 1);
	return true;
}

static bool broadcast(struct translation *t, const struct rule *rule)
{
	__u64 ones = ~0ULL / (~0ULL >> (64 - 8 * rule->size));
	__u8 upper = vector_size(t) == VECTOR_BYTES ? LANE_TEMP : LANE_ZERO;

	emit_move(t, LANE_TEMP, t->regs[1], 8)->source_size_log2 = log2_of(rule->size);
	emit_constant(t, LANE_CONTROL, ones);
	emit(t, OP_MULTIPLY, LANE_TEMP, LANE_TEMP, LANE_CONTROL, 8);
	emit_lanes(t, t->regs[0], (__u8[]){ LANE_TEMP, LANE_TEMP, upper, upper });
	if (has_top(t))
		emit_vector(t, OP_SET_TOP, t->regs[0], LANE_ZERO, t->regs[0], 1);
	return !is_masked(t);
}

/* Where an operation leaves its result for finish() to take. */
static __u8 result_lane(const struct translation *t)
{
	return is_masked(t) ? LANE_VECTOR_TEMP : t->regs[0];
}

static bool finish(struct translation *t, const struct rule *rule)
{
	if (is_masked(t))
		emit_selected(t, t->regs[0], t->regs[0], LANE_VECTOR_TEMP, rule->size, 0);
	return !has_top(t);
}

static bool binary(struct translation *t, const struct rule *rule)
{
	emit_vector(t, rule->opcode, result_lane(t), t->regs[1], t->regs[2], rule->size);
	return finish(t, rule);
}

/* Of a register with itself, the result is known even if the register is not. */
static bool cancelling(struct translation *t, const struct rule *rule)
{
	if (t->regs[1] == t->regs[2])
		t->regs[1] = t->regs[2] = LANE_ZERO;
	return binary(t, rule);
}

static bool ternary(struct translation *t, const struct rule *rule)
{
	if (is_masked(t))
		emit_vector(t, OP_VECTOR_OR, LANE_VECTOR_TEMP, LANE_ZERO, t->regs[0], 1);
	emit_vector(t, OP_TERNARY, result_lane(t), t->regs[1], t->regs[2], 1)->immediate =
		(__u8)t->immediate;
	return finish(t, rule);
}

/* What decides an element's bit in a mask. */
struct comparison {
	__u8 opcode;
	__u8 a;
	__u8 b;
	__u8 element_size;
	bool holds_if_zero; /* rather than if the operation gives all ones */
	bool is_negated;
};

/* Up to 256 bits of it, into LANE_VECTOR_TEMP. */
static void emit_comparison(struct translation *t, struct comparison c)
{
	emit_vector(t, c.opcode, LANE_VECTOR_TEMP, c.a, c.b, c.element_size);
	if (c.holds_if_zero)
		emit_vector(t, OP_VECTOR_EQUAL, LANE_VECTOR_TEMP, LANE_VECTOR_TEMP, LANE_ZERO,
			    c.element_size);
}

/* Where the top of `source` can be read: in `spare`, if it is a register's. */
static __u8 emit_top(struct translation *t, __u8 source, __u8 spare)
{
	if (!is_vector_register(source))
		return source;
	emit_vector(t, OP_GET_TOP, spare, LANE_ZERO, source, 1);
	return spare;
}

/* Adds the top's bits to those in LANE_TEMP. */
static void emit_top_comparison(struct translation *t, struct comparison c)
{
	c.a = emit_top(t, c.a, LANE_VECTOR_TEMP);
	c.b = emit_top(t, c.b, LANE_CONTROL);
	emit_comparison(t, c);
	emit_vector(t, OP_SIGN_MASK, LANE_CONTROL, LANE_ZERO, LANE_VECTOR_TEMP, c.element_size);
	emit(t, OP_SHIFT_LEFT, LANE_CONTROL, LANE_CONTROL, LANE_IMMEDIATE, 8)->immediate =
		VECTOR_BYTES / c.element_size;
	emit(t, OP_OR, LANE_TEMP, LANE_TEMP, LANE_CONTROL, 8);
}

static bool compare_into_mask(struct translation *t, struct comparison c)
{
	unsigned int count = t->instruction.avx.vector_length / 8 / c.element_size;
	unsigned int mask_size = count > 32 ? 8 : 4;

	emit_comparison(t, c);
	/* memcmp() leaves unknown bytes in the elements that it masks out. */
	if (is_masked(t) && !has_top(t))
		emit_blend(t, LANE_VECTOR_TEMP, LANE_ZERO, LANE_VECTOR_TEMP, c.element_size, 0);
	emit_vector(t, OP_SIGN_MASK, LANE_TEMP, LANE_ZERO, LANE_VECTOR_TEMP, c.element_size);
	if (has_top(t)) {
		if (!advance_memory_to_top(t))
			return false;
		emit_top_comparison(t, c);
	}
	if (c.is_negated)
		emit(t, OP_XOR, LANE_TEMP, LANE_TEMP, LANE_IMMEDIATE, mask_size)->immediate =
			(__s32)(~0ULL >> (64 - count));
	if (is_masked(t))
		emit(t, OP_AND, t->regs[0], LANE_TEMP, t->mask, 8)->source_size_log2 =
			log2_of(mask_size);
	else
		emit_move(t, t->regs[0], LANE_TEMP, 8);
	return true;
}

static struct comparison comparison_of(const struct translation *t, const struct rule *rule)
{
	return (struct comparison){ rule->opcode, t->regs[1], t->regs[2], rule->size };
}

static bool compare(struct translation *t, const struct rule *rule)
{
	return compare_into_mask(t, comparison_of(t, rule));
}

/* The rule's operation is signed "greater". For unsigned numbers it is 0 if not greater. */
static bool compare_by_predicate(struct translation *t, const struct rule *rule)
{
	enum {
		EQUAL,
		LESS,
		LESS_OR_EQUAL,
		NEVER,
		NEGATED
	};
	unsigned int test = t->immediate & NEVER;
	struct comparison c = comparison_of(t, rule);

	if (test == EQUAL) {
		c.opcode = OP_VECTOR_EQUAL;
	} else if (test == NEVER) {
		c = (struct comparison){ OP_VECTOR_OR, LANE_ZERO, LANE_ZERO, rule->size };
	} else {
		c.a = t->regs[test == LESS ? 2 : 1];
		c.b = t->regs[test == LESS ? 1 : 2];
		c.holds_if_zero = rule->opcode != OP_VECTOR_GREATER;
		c.is_negated = c.holds_if_zero == (test == LESS);
	}
	c.is_negated ^= !!(t->immediate & NEGATED);
	return compare_into_mask(t, c);
}

static bool test_bits(struct translation *t, const struct rule *rule, bool wants_any)
{
	struct comparison c = comparison_of(t, rule);

	c.holds_if_zero = true;
	c.is_negated = wants_any;
	return compare_into_mask(t, c);
}

static bool test_any(struct translation *t, const struct rule *rule)
{
	return test_bits(t, rule, true);
}

static bool test_none(struct translation *t, const struct rule *rule)
{
	return test_bits(t, rule, false);
}

#define DWORDS_AND_QWORDS(name, translate, opcode) \
	RULE(name##D, translate, opcode, 4), RULE(name##Q, translate, opcode, 8)

const struct rule evex_rules[] = {
	RULE(VMOVDQU8, move, .size = 1),
	RULE(VMOVDQU16, move, .size = 2),
	RULE(VMOVDQU32, move, .size = 4),
	RULE(VMOVDQU64, move, .size = 8),
	RULE(VMOVDQA32, move, .size = 4),
	RULE(VMOVDQA64, move, .size = 8),
	RULE(VMOVUPS, move, .size = 4),
	RULE(VMOVUPD, move, .size = 8),
	RULE(VMOVAPS, move, .size = 4),
	RULE(VMOVAPD, move, .size = 8),
	RULE(VMOVNTDQ, move, .size = 8),
	RULE(VMOVD, translate_move_lowest),
	RULE(VMOVQ, translate_move_lowest),
	EACH_WIDTH(VPBROADCAST, broadcast, 0),
	RULE(VBROADCASTSS, broadcast, .size = 4),

	EACH_WIDTH(VPADD, binary, OP_VECTOR_ADD),
	EACH_WIDTH(VPSUB, cancelling, OP_VECTOR_SUBTRACT),
	EACH_WIDTH(VPMINU, binary, OP_VECTOR_MINIMUM),
	EACH_WIDTH(VPMAXU, binary, OP_VECTOR_MAXIMUM),
	DWORDS_AND_QWORDS(VPAND, binary, OP_VECTOR_AND),
	DWORDS_AND_QWORDS(VPANDN, cancelling, OP_VECTOR_AND_NOT),
	DWORDS_AND_QWORDS(VPOR, binary, OP_VECTOR_OR),
	DWORDS_AND_QWORDS(VPXOR, cancelling, OP_VECTOR_XOR),
	DWORDS_AND_QWORDS(VPTERNLOG, ternary, 0),

	EACH_WIDTH(VPCMPEQ, compare, OP_VECTOR_EQUAL),
	EACH_WIDTH(VPCMPGT, compare, OP_VECTOR_GREATER),
	EACH_WIDTH(VPCMP, compare_by_predicate, OP_VECTOR_GREATER),
	EACH_WIDTH(VPCMPU, compare_by_predicate, OP_VECTOR_SUBTRACT_TO_ZERO),
	EACH_WIDTH(VPTESTM, test_any, OP_VECTOR_AND),
	EACH_WIDTH(VPTESTNM, test_none, OP_VECTOR_AND),
	{ 0 },
};
