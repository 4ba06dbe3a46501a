/* Decoding x86-64. */
#include <Zydis/Zydis.h>
#include <elf.h>
#include <string.h>

#include "arch/arch.h"

static enum instruction_kind classify(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return INSTRUCTION_PADDING;
	case ZYDIS_MNEMONIC_JMP:
		return decoded->raw.imm[0].is_relative ? INSTRUCTION_JUMP
						       : INSTRUCTION_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return INSTRUCTION_CALL;
	case ZYDIS_MNEMONIC_RET:
		return INSTRUCTION_RETURN;
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return INSTRUCTION_TRAP;
	default:
		return decoded->raw.imm[0].is_relative ? INSTRUCTION_CONDITIONAL_JUMP
						       : INSTRUCTION_PLAIN;
	}
}

static bool decode(const uint8_t *bytes, size_t size, ZydisDecodedInstruction *decoded)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, decoded));
}

static uint64_t find_slot(const uint8_t *bytes, size_t lead, const struct instruction *branch)
{
	ZydisDecodedInstruction decoded;

	/* This ModRM means RIP plus a displacement. */
	if (!decode(bytes, branch->size, &decoded) || decoded.raw.modrm.mod ||
	    decoded.raw.modrm.rm != 5)
		return 0;
	return instruction_end(branch) + (uint64_t)decoded.raw.disp.value;
}

static bool decode_instruction(const uint8_t *bytes, size_t size, uint64_t elf_vaddr,
			       struct instruction *instruction)
{
	ZydisDecodedInstruction decoded;

	if (!decode(bytes, size, &decoded))
		return false;
	*instruction = (struct instruction){
		.elf_vaddr = elf_vaddr,
		.size = decoded.length,
		.kind = classify(&decoded),
	};
	if (decoded.raw.imm[0].is_relative)
		instruction->displacement = (int32_t)decoded.raw.imm[0].value.s;
	return true;
}

static enum relation relation_of_jump(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_JP:
	case ZYDIS_MNEMONIC_JNP:
		return RELATION_UNORDERED;
	case ZYDIS_MNEMONIC_JZ:
		return RELATION_EQUAL;
	case ZYDIS_MNEMONIC_JNZ:
		return RELATION_NOT_EQUAL;
	case ZYDIS_MNEMONIC_JB:
	case ZYDIS_MNEMONIC_JL:
	case ZYDIS_MNEMONIC_JS:
		return RELATION_LESS;
	case ZYDIS_MNEMONIC_JNB:
	case ZYDIS_MNEMONIC_JNL:
	case ZYDIS_MNEMONIC_JNS:
		return RELATION_NOT_LESS;
	case ZYDIS_MNEMONIC_JNBE:
	case ZYDIS_MNEMONIC_JNLE:
		return RELATION_GREATER;
	case ZYDIS_MNEMONIC_JBE:
	case ZYDIS_MNEMONIC_JLE:
		return RELATION_NOT_GREATER;
	default:
		return RELATION_UNKNOWN;
	}
}

static bool selects(ZydisMnemonic mnemonic)
{
	static const char *const families[] = { "cmov", "set",	 "adc",	  "sbb",  "mins",
						"maxs", "cmpss", "cmpsd", "blend" };
	const char *name = ZydisMnemonicGetString(mnemonic);

	name += *name == 'v';
	for (size_t i = 0; i < sizeof(families) / sizeof(*families); i++) {
		if (!strncmp(name, families[i], strlen(families[i])))
			return true;
	}
	return false;
}

static struct operation describe(const uint8_t *bytes, size_t size)
{
	ZydisDecodedInstruction decoded;

	if (!decode(bytes, size, &decoded))
		return (struct operation){ 0 };
	if (decoded.mnemonic == ZYDIS_MNEMONIC_TEST)
		return (struct operation){ .compares = true, .condition.has_constant = true };
	if (decoded.mnemonic == ZYDIS_MNEMONIC_CMP)
		return (struct operation){ .compares = true,
					   .condition.has_constant = decoded.raw.imm[0].size,
					   .condition.constant = decoded.raw.imm[0].value.s };
	return (struct operation){ .selects = selects(decoded.mnemonic),
				   .condition.relation = relation_of_jump(decoded.mnemonic) };
}

const struct arch arch_x86_64 = {
	.name = "x86-64",
	.machine = "x86_64",
	.perf_name = "x86",
	.go_name = "amd64",
	.elf_machine = EM_X86_64,
	.largest_page = 4 << 10,
	.decode = decode_instruction,
	.find_slot = find_slot,
	.describe = describe,
	.call_sizes = { 5, 6, 2, 3, 4, 7 }, /* a prefix changes nothing that matters */
};
