#include "record/lookahead/generator/decoder.h"

#include <string.h>

#include "record/lookahead/generator/translation.h"

const ZydisDecoder *decoder_zydis(void)
{
	static ZydisDecoder zydis;

	if (!zydis.stack_width) {
		ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
		/* No kernel enables MPX any more, so its instructions are NOPs. */
		ZydisDecoderEnableMode(&zydis, ZYDIS_DECODER_MODE_MPX, false);
	}
	return &zydis;
}

static void index_rules(const struct rule **by_mnemonic, const struct rule *rules)
{
	for (const struct rule *rule = rules; rule->translate; rule++)
		by_mnemonic[rule->mnemonic] = rule;
}

/* AVX-512 shares mnemonics with AVX2, but adds masks and broadcasts, so it has rules of its own. */
static const struct rule *find_rule(const ZydisDecodedInstruction *instruction)
{
	static const struct rule *const tables[] = { control_rules, integer_rules, float_rules,
						     vector_rules,  shuffle_rules, mask_rules };
	static const struct rule *ordinary[ZYDIS_MNEMONIC_MAX_VALUE + 1];
	static const struct rule *evex[ZYDIS_MNEMONIC_MAX_VALUE + 1];
	static bool is_indexed;

	if (!is_indexed) {
		for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
			index_rules(ordinary, tables[i]);
		index_rules(evex, evex_rules);
		is_indexed = true;
	}
	switch (instruction->encoding) {
	case ZYDIS_INSTRUCTION_ENCODING_LEGACY:
	case ZYDIS_INSTRUCTION_ENCODING_VEX:
		return ordinary[instruction->mnemonic];
	case ZYDIS_INSTRUCTION_ENCODING_EVEX:
		/* The bit asks for a broadcast from memory, or for a way of rounding. */
		return instruction->raw.evex.b ? NULL : evex[instruction->mnemonic];
	default:
		return NULL;
	}
}

bool decoder_has_rule(const ZydisDecodedInstruction *instruction)
{
	return find_rule(instruction);
}

static bool translate_by_rule(struct translation *t)
{
	const struct rule *rule = find_rule(&t->instruction);

	switch (t->instruction.meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return translate_conditional_jump(t);
	case ZYDIS_CATEGORY_CMOV:
		return translate_conditional_move(t);
	case ZYDIS_CATEGORY_SETCC:
		return translate_set_condition(t);
	case ZYDIS_CATEGORY_STRINGOP:
		return translate_string(t);
	default:
		return rule && rule->translate(t, rule);
	}
}

static bool translate_modelled(struct translation *t)
{
	if (!translation_resolve_operands(t) || !translate_by_rule(t))
		return false;
	translation_write_high_bytes(t);
	return true;
}

/* Whether the CPU makes its earlier stores visible to others before it goes on. */
static bool synchronizes(const struct translation *t)
{
	switch (t->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_CPUID:
	case ZYDIS_MNEMONIC_MFENCE:
		return true;
	case ZYDIS_MNEMONIC_XCHG:
		return t->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
	default:
		return t->instruction.attributes & ZYDIS_ATTRIB_HAS_LOCK;
	}
}

static bool has_no_effect(const ZydisDecodedInstruction *instruction)
{
	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_PREFETCH:
		return true;
	default:
		return instruction->mnemonic == ZYDIS_MNEMONIC_ENDBR64;
	}
}

static void restart(struct translation *t)
{
	t->memory = (struct micro_op){ .base = LANE_ZERO, .index = LANE_ZERO };
	t->memory_size = 0;
	t->memory_is_loaded = false;
	t->immediate = 0;
	t->op_count = 0;
	if (synchronizes(t))
		emit(t, OP_SYNCHRONIZE, LANE_DISCARD, LANE_ZERO, LANE_ZERO, 8);
}

static void translate(struct translation *t)
{
	const ZydisAccessedFlags *flags = t->instruction.cpu_flags;

	t->changed_flags =
		flags_from_rflags(flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
	restart(t);
	if (has_no_effect(&t->instruction)) {
		emit_move(t, LANE_DISCARD, LANE_ZERO, 8);
	} else if (t->instruction.mnemonic == ZYDIS_MNEMONIC_SYSCALL) {
		translate_system_call(t);
	} else if (!translate_modelled(t)) {
		restart(t);
		if (!translate_unmodelled(t))
			emit_stop(t);
	}
	t->ops[t->op_count - 1].length = t->instruction.length;
}

unsigned int decoder_translate(const void *bytes, size_t size,
			       struct micro_op ops[FORM_LONGEST_CHAIN])
{
	struct translation t;

	if (ZYAN_SUCCESS(ZydisDecoderDecodeFull(decoder_zydis(), bytes, size, &t.instruction,
						t.operands)))
		translate(&t);
	else
		emit_stop(&t);
	memcpy(ops, t.ops, t.op_count * sizeof(*ops));
	return t.op_count;
}
