/* Instructions without a rule. The walk goes on past them, with their outputs unknown. */

#include "record/lookahead/generator/translation.h"

/*
 * Only for these, and for EVEX, do the operands that Zydis lists cover every effect on the machine.
 * Anything else might restore registers, move a segment base or store in odd places, and ends the
 * walk.
 */
static const bool is_plain_category[ZYDIS_CATEGORY_MAX_VALUE + 1] = {
	[ZYDIS_CATEGORY_ADOX_ADCX] = true,  [ZYDIS_CATEGORY_AES] = true,
	[ZYDIS_CATEGORY_AVX] = true,	    [ZYDIS_CATEGORY_AVX2] = true,
	[ZYDIS_CATEGORY_AVX2GATHER] = true, [ZYDIS_CATEGORY_BINARY] = true,
	[ZYDIS_CATEGORY_BITBYTE] = true,    [ZYDIS_CATEGORY_BLEND] = true,
	[ZYDIS_CATEGORY_BROADCAST] = true,  [ZYDIS_CATEGORY_CONVERT] = true,
	[ZYDIS_CATEGORY_DATAXFER] = true,   [ZYDIS_CATEGORY_FCMOV] = true,
	[ZYDIS_CATEGORY_FLAGOP] = true,	    [ZYDIS_CATEGORY_GFNI] = true,
	[ZYDIS_CATEGORY_KMASK] = true,	    [ZYDIS_CATEGORY_LOGICAL] = true,
	[ZYDIS_CATEGORY_LOGICAL_FP] = true, [ZYDIS_CATEGORY_MMX] = true,
	[ZYDIS_CATEGORY_PCLMULQDQ] = true,  [ZYDIS_CATEGORY_RDPID] = true,
	[ZYDIS_CATEGORY_RDRAND] = true,	    [ZYDIS_CATEGORY_RDSEED] = true,
	[ZYDIS_CATEGORY_ROTATE] = true,	    [ZYDIS_CATEGORY_SEMAPHORE] = true,
	[ZYDIS_CATEGORY_SHA] = true,	    [ZYDIS_CATEGORY_SHIFT] = true,
	[ZYDIS_CATEGORY_SSE] = true,	    [ZYDIS_CATEGORY_STRINGOP] = true,
	[ZYDIS_CATEGORY_STTNI] = true,	    [ZYDIS_CATEGORY_VAES] = true,
	[ZYDIS_CATEGORY_VFMA] = true,	    [ZYDIS_CATEGORY_VPCLMULQDQ] = true,
	[ZYDIS_CATEGORY_X87_ALU] = true,
};

static bool is_plain(const ZydisDecodedInstruction *instruction)
{
	if (instruction->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)
		return false;
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_CPUID:
	case ZYDIS_MNEMONIC_LFENCE:
	case ZYDIS_MNEMONIC_MFENCE:
	case ZYDIS_MNEMONIC_RDTSC:
	case ZYDIS_MNEMONIC_RDTSCP:
	case ZYDIS_MNEMONIC_SFENCE:
	case ZYDIS_MNEMONIC_XGETBV:
		return true;
	case ZYDIS_MNEMONIC_PAUSE:
		return !instruction->raw.rex.B; /* with which AMD runs it as XCHG */
	/* These change more than they list, or store away from their operand's address. */
	case ZYDIS_MNEMONIC_BTC:
	case ZYDIS_MNEMONIC_BTR:
	case ZYDIS_MNEMONIC_BTS:
	case ZYDIS_MNEMONIC_FXRSTOR:
	case ZYDIS_MNEMONIC_FXRSTOR64:
	case ZYDIS_MNEMONIC_STD:
	case ZYDIS_MNEMONIC_VZEROALL:
		return false;
	default:
		return instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ||
		       is_plain_category[instruction->meta.category];
	}
}

static struct micro_op *emit_forget(struct translation *t, __u8 dst, unsigned int size)
{
	struct micro_op *op = emit(t, OP_FORGET, dst, LANE_ZERO, LANE_ZERO, 8);

	op->source_size_log2 = log2_of(size);
	return op;
}

static bool forget_memory(struct translation *t, const ZydisDecodedOperand *operand)
{
	if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN ||
	    !translation_resolve_memory(t, operand))
		return false;

	unsigned int left = t->memory_size;

	if (!left || left > 2 * VECTOR_BYTES)
		return false;
	while (left) {
		t->memory_size = MIN(1U << (g_bit_storage(left) - 1), VECTOR_BYTES);
		emit_forget(t, LANE_MEMORY, t->memory_size);
		left -= t->memory_size;
		if (left && __builtin_add_overflow(t->memory.displacement, t->memory_size,
						   &t->memory.displacement))
			return false;
	}
	return true;
}

static bool forget_register(struct translation *t, ZydisRegister reg)
{
	ZydisRegisterClass class = ZydisRegisterGetClass(reg);
	__u8 whole = translation_register(reg);

	if (class == ZYDIS_REGCLASS_IP || class == ZYDIS_REGCLASS_SEGMENT ||
	    t->op_count == FORM_LONGEST_CHAIN)
		return false;
	if (whole != LANE_DISCARD)
		emit_forget(t, whole, is_vector_register(whole) ? VECTOR_BYTES : 8);
	return true;
}

static bool is_written(const ZydisDecodedOperand *operand, ZydisOperandType type)
{
	return operand->type == type && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
}

bool translate_unmodelled(struct translation *t)
{
	const ZydisDecodedOperand *end = t->operands + t->instruction.operand_count;

	if (!is_plain(&t->instruction))
		return false;

	/* Memory first, while the registers of its address are still known. */
	for (const ZydisDecodedOperand *operand = t->operands; operand < end; operand++) {
		if (is_written(operand, ZYDIS_OPERAND_TYPE_MEMORY) && !forget_memory(t, operand))
			return false;
	}
	for (const ZydisDecodedOperand *operand = t->operands; operand < end; operand++) {
		if (is_written(operand, ZYDIS_OPERAND_TYPE_REGISTER) &&
		    !forget_register(t, operand->reg.value))
			return false;
		/* Zydis 4.0 lists the pointers of CMPS and SCAS only as parts of addresses. */
		if (t->instruction.meta.category == ZYDIS_CATEGORY_STRINGOP &&
		    operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    !forget_register(t, operand->mem.base))
			return false;
	}
	/* It writes a pair of masks, of which Zydis lists one. */
	for (int first = 0; t->instruction.meta.category == ZYDIS_CATEGORY_AVX512_VP2INTERSECT &&
			    first < MASK_REGISTERS;
	     first += VECTOR_LANES)
		emit_forget(t, LANE_K0 + first, VECTOR_BYTES);
	if (!t->op_count || t->ops[t->op_count - 1].opcode != OP_FORGET)
		emit_forget(t, LANE_DISCARD, 8);
	/* All or none, since Zydis 4.0 omits some of the flags that an instruction clears. */
	t->ops[t->op_count - 1].flags = t->changed_flags ? FLAGS_ALL : 0;
	return true;
}
