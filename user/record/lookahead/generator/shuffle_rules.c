/*
 * Vector instructions that only move bytes. A pattern says where each element of the result comes
 * from; the machine then needs just two micro-operations for all of them.
 */
#include <string.h>

#include "record/lookahead/generator/translation.h"

#define HALF_BYTES (VECTOR_BYTES / 2)

struct shuffle {
	unsigned int element_size;
	unsigned int per_half; /* most AVX2 patterns repeat in each half */
	unsigned int spacing;  /* of the elements, when they are widened */
	unsigned int immediate;
};

/* A pattern returns one of these, or SHUFFLE_ZERO. */
static unsigned int from_a(const struct shuffle *s, unsigned int index)
{
	return index * s->element_size;
}

static unsigned int from_b(const struct shuffle *s, unsigned int index)
{
	return SHUFFLE_FROM_B + index * s->element_size;
}

static unsigned int half_start(const struct shuffle *s, unsigned int index)
{
	return index - index % s->per_half;
}

/* Field number `index` of the immediate, whose fields are `width` bits wide and repeat. */
static unsigned int field(const struct shuffle *s, unsigned int index, unsigned int width)
{
	return s->immediate >> index * width % 8 & ((1U << width) - 1);
}

static unsigned int copy(const struct shuffle *s, unsigned int index)
{
	return from_b(s, index);
}

static unsigned int lowest_alone(const struct shuffle *s, unsigned int index)
{
	return index ? SHUFFLE_ZERO : from_b(s, 0);
}

static unsigned int replace_lowest(const struct shuffle *s, unsigned int index)
{
	return index ? from_a(s, index) : from_b(s, 0);
}

static unsigned int high_to_low(const struct shuffle *s, unsigned int index)
{
	return index ? from_a(s, 1) : from_b(s, 1);
}

static unsigned int broadcast(const struct shuffle *s, unsigned int index)
{
	return from_b(s, 0);
}

static unsigned int duplicate_even(const struct shuffle *s, unsigned int index)
{
	return from_b(s, index & ~1U);
}

static unsigned int duplicate_odd(const struct shuffle *s, unsigned int index)
{
	return from_b(s, index | 1);
}

static unsigned int unpack_low(const struct shuffle *s, unsigned int index)
{
	unsigned int source = half_start(s, index) + index % s->per_half / 2;

	return index % 2 ? from_b(s, source) : from_a(s, source);
}

static unsigned int unpack_high(const struct shuffle *s, unsigned int index)
{
	return unpack_low(s, index) + HALF_BYTES / 2;
}

static unsigned int permute_fours(const struct shuffle *s, unsigned int index)
{
	return from_b(s, (index & ~3U) + field(s, index, 2));
}

static unsigned int permute_pairs(const struct shuffle *s, unsigned int index)
{
	return from_b(s, (index & ~1U) + field(s, index, 1));
}

static unsigned int permute_low_words(const struct shuffle *s, unsigned int index)
{
	return index & 4 ? copy(s, index) : permute_fours(s, index);
}

static unsigned int permute_high_words(const struct shuffle *s, unsigned int index)
{
	return index & 4 ? permute_fours(s, index) : copy(s, index);
}

/* SHUFPS and SHUFPD: each half starts with elements of a, and ends with elements of b. */
static unsigned int permute_both(const struct shuffle *s, unsigned int index)
{
	unsigned int source = half_start(s, index) + field(s, index, s->per_half / 2);

	return index % s->per_half < s->per_half / 2 ? from_a(s, source) : from_b(s, source);
}

static unsigned int permute_halves(const struct shuffle *s, unsigned int index)
{
	unsigned int choice = field(s, index, 4);

	if (choice & 8)
		return SHUFFLE_ZERO;
	return choice & 2 ? from_b(s, choice & 1) : from_a(s, choice & 1);
}

static unsigned int blend(const struct shuffle *s, unsigned int index)
{
	return field(s, index, 1) ? from_b(s, index) : from_a(s, index);
}

static unsigned int shift_up(const struct shuffle *s, unsigned int index)
{
	return index % HALF_BYTES < s->immediate ? SHUFFLE_ZERO : from_b(s, index - s->immediate);
}

static unsigned int shift_down(const struct shuffle *s, unsigned int index)
{
	return index % HALF_BYTES + s->immediate < HALF_BYTES ? from_b(s, index + s->immediate)
							      : SHUFFLE_ZERO;
}

/* PALIGNR: as shift_down(), with `a` moving in before the zeros do. */
static unsigned int align(const struct shuffle *s, unsigned int index)
{
	if ((index % HALF_BYTES + s->immediate) / HALF_BYTES == 1)
		return from_a(s, index + s->immediate - HALF_BYTES);
	return shift_down(s, index);
}

/* The element that the immediate names: within a half, unless halves are the elements. */
static unsigned int chosen(const struct shuffle *s)
{
	return s->immediate % MAX(s->per_half, 2);
}

static unsigned int insert(const struct shuffle *s, unsigned int index)
{
	return index == chosen(s) ? from_b(s, 0) : from_a(s, index);
}

static unsigned int extract(const struct shuffle *s, unsigned int index)
{
	return index ? SHUFFLE_ZERO : from_b(s, chosen(s));
}

static unsigned int widen(const struct shuffle *s, unsigned int index)
{
	return index % s->spacing ? SHUFFLE_ZERO : from_b(s, index / s->spacing);
}

/* The register whose first `count` bytes `picks` names in order, or LANE_DISCARD. */
static __u8 whole_lane(const __u8 *picks, unsigned int count, __u8 a, __u8 b)
{
	for (unsigned int i = 0; i < count; i++) {
		if (picks[i] != (picks[0] == SHUFFLE_ZERO ? SHUFFLE_ZERO : (picks[0] & ~7U) + i))
			return LANE_DISCARD;
	}
	if (picks[0] == SHUFFLE_ZERO)
		return LANE_ZERO;
	return (picks[0] & SHUFFLE_FROM_B ? b : a) + picks[0] % VECTOR_BYTES / 8;
}

static bool emit_as_lanes(struct translation *t, __u8 dst, __u8 a, __u8 b, const __u8 *picks,
			  unsigned int size)
{
	__u8 lanes[VECTOR_LANES];

	for (unsigned int lane = 0; lane < VECTOR_LANES; lane++) {
		if (8 * lane < size)
			lanes[lane] = whole_lane(&picks[8UL * lane], MIN(size, 8), a, b);
		else
			lanes[lane] =
				is_vex(t) || !is_vector_register(dst) ? LANE_ZERO : dst + lane;
		if (lanes[lane] == LANE_DISCARD)
			return false;
	}
	emit_lanes(t, dst, lanes);
	return true;
}

static void emit_as_bytes(struct translation *t, __u8 dst, __u8 a, __u8 b, const __u8 *picks,
			  unsigned int size)
{
	for (unsigned int lane = 0; 8 * lane < size; lane++) {
		__u64 control;

		memcpy(&control, &picks[8UL * lane], sizeof(control));
		emit_constant(t, LANE_CONTROL + lane, control);
	}
	/* A shuffle can load only an operand of its own size. */
	if (b == LANE_MEMORY && t->memory_size < size)
		emit_move(t, LANE_DISCARD, LANE_MEMORY, 8);

	struct micro_op *op = emit(t, OP_SHUFFLE, dst, a, b, 1);

	op->source_size_log2 = log2_of(MAX(size, HALF_BYTES));
	op->clears_upper_half = is_vex(t) && size < VECTOR_BYTES;
}

static unsigned int result_size(const struct translation *t)
{
	if (!is_vector_register(t->regs[0]))
		return operand_size(t, 0);
	return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, t->operands[0].reg.value) / 8;
}

static bool shuffle(struct translation *t, const struct rule *rule)
{
	const struct shuffle s = {
		.element_size = rule->size,
		.per_half = HALF_BYTES / rule->size,
		.spacing = rule->other_size / rule->size,
		.immediate = t->immediate & 0xff,
	};
	unsigned int size = result_size(t);
	__u8 dst = t->regs[0];
	__u8 a = is_vector_register(first_source(t)) ? first_source(t) : LANE_ZERO;
	__u8 b = t->regs[last_source(t)];
	__u8 picks[VECTOR_BYTES] = { 0 };

	for (unsigned int byte = 0; byte < size; byte++) {
		unsigned int start = rule->pattern(&s, byte / rule->size);

		picks[byte] = start == SHUFFLE_ZERO ? start : start + byte % rule->size;
	}
	if (dst >= GENERAL_REGISTERS && emit_as_lanes(t, dst, a, b, picks, size))
		return true;
	if (is_vector_register(dst)) {
		emit_as_bytes(t, dst, a, b, picks, size);
		return true;
	}
	if (!emit_as_lanes(t, LANE_VECTOR_TEMP, a, b, picks, size))
		emit_as_bytes(t, LANE_VECTOR_TEMP, a, b, picks, size);
	emit_move(t, dst, LANE_VECTOR_TEMP, size);
	return true;
}

/* For mnemonics that also have a form with the pattern in a vector. */
static bool by_immediate(struct translation *t, const struct rule *rule)
{
	return t->regs[2] == LANE_IMMEDIATE && shuffle(t, rule);
}

/* An integer move widens four bytes to a whole lane, which saves a byte shuffle. */
bool translate_move_lowest(struct translation *t, const struct rule *rule)
{
	static const struct rule lane = { .size = 8, .pattern = lowest_alone };

	if (!is_vector_register(t->regs[0])) {
		emit_move(t, t->regs[0], t->regs[1], operand_size(t, 0));
		return true;
	}
	if (operand_size(t, 1) == 4) {
		emit_move(t, LANE_TEMP, t->regs[1], 4);
		t->regs[1] = LANE_TEMP;
	}
	return shuffle(t, &lane);
}

/* MOVSS and MOVSD keep the rest of the destination only between registers. */
static bool move_scalar(struct translation *t, const struct rule *rule)
{
	return t->memory_size ? translate_move_lowest(t, rule) : shuffle(t, rule);
}

/* MOVHPS loads as MOVLHPS does, but stores as MOVHLPS. */
static bool move_high(struct translation *t, const struct rule *rule)
{
	static const struct rule store = { .size = 8, .pattern = high_to_low };

	return shuffle(t, t->regs[0] == LANE_MEMORY ? &store : rule);
}

/* Widens with zeros, then shifts each element up and back to spread its sign. */
static bool widen_signed(struct translation *t, const struct rule *rule)
{
	static const __u8 shifts[] = { OP_VECTOR_SHIFT_LEFT, OP_VECTOR_SHIFT_RIGHT_SIGNED };

	shuffle(t, rule);
	for (size_t i = 0; i < G_N_ELEMENTS(shifts); i++) {
		struct micro_op *op =
			emit(t, shifts[i], t->regs[0], t->regs[0], LANE_ZERO, rule->other_size);

		op->source_size_log2 = log2_of(result_size(t));
		op->immediate = 8 * (rule->other_size - rule->size);
	}
	return true;
}

#define PATTERN(function, element_size) shuffle, .size = (element_size), .pattern = (function)
#define WIDEN(name, narrow, wide)                                                               \
	SSE_AND_AVX(PMOVZX##name, PATTERN(widen, narrow), .other_size = (wide)),                \
		SSE_AND_AVX(PMOVSX##name, widen_signed, .size = (narrow), .other_size = (wide), \
			    .pattern = widen)
#define UNPACK(low, high, element_size)                      \
	SSE_AND_AVX(low, PATTERN(unpack_low, element_size)), \
		SSE_AND_AVX(high, PATTERN(unpack_high, element_size))

const struct rule shuffle_rules[] = {
	SSE_AND_AVX(MOVAPS, PATTERN(copy, 8)),
	SSE_AND_AVX(MOVAPD, PATTERN(copy, 8)),
	SSE_AND_AVX(MOVUPS, PATTERN(copy, 8)),
	SSE_AND_AVX(MOVUPD, PATTERN(copy, 8)),
	SSE_AND_AVX(MOVDQA, PATTERN(copy, 8)),
	SSE_AND_AVX(MOVDQU, PATTERN(copy, 8)),
	SSE_AND_AVX(LDDQU, PATTERN(copy, 8)),
	SSE_AND_AVX(MOVNTDQ, PATTERN(copy, 8)),
	SSE_AND_AVX(MOVNTPS, PATTERN(copy, 8)),
	SSE_AND_AVX(MOVD, translate_move_lowest),
	SSE_AND_AVX(MOVQ, translate_move_lowest),
	SSE_AND_AVX(MOVSS, move_scalar, .size = 4, .pattern = replace_lowest),
	SSE_AND_AVX(MOVSD, move_scalar, .size = 8, .pattern = replace_lowest),
	SSE_AND_AVX(MOVLPS, PATTERN(replace_lowest, 8)),
	SSE_AND_AVX(MOVLPD, PATTERN(replace_lowest, 8)),
	SSE_AND_AVX(MOVHPS, move_high, .size = 8, .pattern = unpack_low),
	SSE_AND_AVX(MOVHPD, move_high, .size = 8, .pattern = unpack_low),
	SSE_AND_AVX(MOVLHPS, PATTERN(unpack_low, 8)),
	SSE_AND_AVX(MOVHLPS, PATTERN(high_to_low, 8)),

	SSE_AND_AVX(MOVDDUP, PATTERN(duplicate_even, 8)),
	SSE_AND_AVX(MOVSLDUP, PATTERN(duplicate_even, 4)),
	SSE_AND_AVX(MOVSHDUP, PATTERN(duplicate_odd, 4)),
	RULE(VPBROADCASTB, PATTERN(broadcast, 1)),
	RULE(VPBROADCASTW, PATTERN(broadcast, 2)),
	RULE(VPBROADCASTD, PATTERN(broadcast, 4)),
	RULE(VPBROADCASTQ, PATTERN(broadcast, 8)),
	RULE(VBROADCASTSS, PATTERN(broadcast, 4)),
	RULE(VBROADCASTSD, PATTERN(broadcast, 8)),
	RULE(VBROADCASTI128, PATTERN(broadcast, 16)),
	RULE(VBROADCASTF128, PATTERN(broadcast, 16)),

	UNPACK(PUNPCKLBW, PUNPCKHBW, 1),
	UNPACK(PUNPCKLWD, PUNPCKHWD, 2),
	UNPACK(PUNPCKLDQ, PUNPCKHDQ, 4),
	UNPACK(PUNPCKLQDQ, PUNPCKHQDQ, 8),
	UNPACK(UNPCKLPS, UNPCKHPS, 4),
	UNPACK(UNPCKLPD, UNPCKHPD, 8),
	WIDEN(BW, 1, 2),
	WIDEN(BD, 1, 4),
	WIDEN(BQ, 1, 8),
	WIDEN(WD, 2, 4),
	WIDEN(WQ, 2, 8),
	WIDEN(DQ, 4, 8),

	SSE_AND_AVX(PSHUFD, PATTERN(permute_fours, 4)),
	SSE_AND_AVX(PSHUFLW, PATTERN(permute_low_words, 2)),
	SSE_AND_AVX(PSHUFHW, PATTERN(permute_high_words, 2)),
	SSE_AND_AVX(SHUFPS, PATTERN(permute_both, 4)),
	SSE_AND_AVX(SHUFPD, PATTERN(permute_both, 8)),
	RULE(VPERMILPS, by_immediate, .size = 4, .pattern = permute_fours),
	RULE(VPERMILPD, by_immediate, .size = 8, .pattern = permute_pairs),
	RULE(VPERMQ, PATTERN(permute_fours, 8)),
	RULE(VPERMPD, PATTERN(permute_fours, 8)),
	RULE(VPERM2I128, PATTERN(permute_halves, 16)),
	RULE(VPERM2F128, PATTERN(permute_halves, 16)),
	SSE_AND_AVX(PBLENDW, PATTERN(blend, 2)),
	SSE_AND_AVX(BLENDPS, PATTERN(blend, 4)),
	SSE_AND_AVX(BLENDPD, PATTERN(blend, 8)),
	RULE(VPBLENDD, PATTERN(blend, 4)),
	SSE_AND_AVX(PSLLDQ, PATTERN(shift_up, 1)),
	SSE_AND_AVX(PSRLDQ, PATTERN(shift_down, 1)),
	SSE_AND_AVX(PALIGNR, PATTERN(align, 1)),

	SSE_AND_AVX(PINSRB, PATTERN(insert, 1)),
	SSE_AND_AVX(PINSRW, PATTERN(insert, 2)),
	SSE_AND_AVX(PINSRD, PATTERN(insert, 4)),
	SSE_AND_AVX(PINSRQ, PATTERN(insert, 8)),
	RULE(VINSERTI128, PATTERN(insert, 16)),
	RULE(VINSERTF128, PATTERN(insert, 16)),
	SSE_AND_AVX(PEXTRB, PATTERN(extract, 1)),
	SSE_AND_AVX(PEXTRW, PATTERN(extract, 2)),
	SSE_AND_AVX(PEXTRD, PATTERN(extract, 4)),
	SSE_AND_AVX(PEXTRQ, PATTERN(extract, 8)),
	SSE_AND_AVX(EXTRACTPS, PATTERN(extract, 4)),
	RULE(VEXTRACTI128, PATTERN(extract, 16)),
	RULE(VEXTRACTF128, PATTERN(extract, 16)),
	{ 0 },
};
