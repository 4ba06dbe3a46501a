#include "lookahead/decoder.h"

#include <glib.h>
#include <string.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "lookahead/translation.h"

void decoder_init(ZydisDecoder *zydis)
{
	ZydisDecoderInit(zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	/* No kernel enables MPX any more, so its instructions are the NOPs that they overlay. */
	ZydisDecoderEnableMode(zydis, ZYDIS_DECODER_MODE_MPX, false);
#ifdef __x86_64__
	unsigned int eax, ebx, ecx, edx;

	/* A CPU without these runs them as BSF and BSR, which give other results. */
	ZydisDecoderEnableMode(zydis, ZYDIS_DECODER_MODE_TZCNT,
			       __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & bit_BMI));
	ZydisDecoderEnableMode(zydis, ZYDIS_DECODER_MODE_LZCNT,
			       __get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) &&
				       (ecx & bit_LZCNT));
#endif
}

static const struct rule *find_rule(ZydisMnemonic mnemonic)
{
	static const struct rule *const tables[] = { control_rules, integer_rules, float_rules,
						     vector_rules, shuffle_rules };
	static const struct rule *by_mnemonic[ZYDIS_MNEMONIC_MAX_VALUE + 1];
	static bool is_indexed;

	if (!is_indexed) {
		for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
			for (const struct rule *rule = tables[i]; rule->translate; rule++)
				by_mnemonic[rule->mnemonic] = rule;
		}
		is_indexed = true;
	}
	return by_mnemonic[mnemonic];
}

bool decoder_has_rule(ZydisMnemonic mnemonic)
{
	return find_rule(mnemonic);
}

static bool translate_by_rule(struct translation *t)
{
	const struct rule *rule = find_rule(t->instruction.mnemonic);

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
	/* AVX-512 shares mnemonics with AVX2, but adds masks and broadcasts. */
	if (t->instruction.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY && !is_vex(t))
		return false;
	if (!translation_resolve_operands(t) || !translate_by_rule(t))
		return false;
	translation_write_high_bytes(t);
	return true;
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
}

static void translate(struct translation *t)
{
	const ZydisAccessedFlags *flags = t->instruction.cpu_flags;

	t->changed_flags =
		flags_from_rflags(flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
	if (has_no_effect(&t->instruction)) {
		emit_move(t, LANE_DISCARD, LANE_ZERO, 8);
	} else if (t->instruction.meta.category == ZYDIS_CATEGORY_SYSCALL) {
		emit_stop(t, WALK_SYSTEM_CALL);
	} else if (!translate_modelled(t)) {
		restart(t);
		if (!translate_unmodelled(t))
			emit_stop(t, WALK_UNSUPPORTED_INSTRUCTION);
	}
	t->ops[t->op_count - 1].length = t->instruction.length;
}

unsigned int decoder_translate(const ZydisDecoder *zydis, const void *bytes, size_t size,
			       struct micro_op ops[DECODER_MAX_OPS])
{
	struct translation t;

	restart(&t);
	if (ZYAN_SUCCESS(ZydisDecoderDecodeFull(zydis, bytes, size, &t.instruction, t.operands)))
		translate(&t);
	else
		emit_stop(&t, WALK_UNSUPPORTED_INSTRUCTION);
	memcpy(ops, t.ops, t.op_count * sizeof(*ops));
	return t.op_count;
}
