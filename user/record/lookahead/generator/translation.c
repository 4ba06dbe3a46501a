#include "record/lookahead/generator/translation.h"

#include <assert.h>
#include <stdint.h>
#include <string.h>

struct micro_op *emit(struct translation *t, __u8 opcode, __u8 dst, __u8 a, __u8 b,
		      unsigned int size)
{
	bool reads_memory = a == LANE_MEMORY || b == LANE_MEMORY;

	assert(t->op_count < FORM_LONGEST_CHAIN);

	struct micro_op *op = &t->ops[t->op_count++];
	bool loads = reads_memory && !t->memory_is_loaded;

	if (loads || dst == LANE_MEMORY || opcode == OP_ADDRESS)
		*op = t->memory;
	else
		*op = (struct micro_op){ .base = LANE_ZERO, .index = LANE_ZERO };
	op->opcode = opcode;
	op->dst = dst;
	op->a = a;
	op->b = b;
	op->size_log2 = log2_of(size);
	op->source_size_log2 = log2_of(reads_memory || dst == LANE_MEMORY ? t->memory_size : size);
	op->loads = loads;
	op->stores = dst == LANE_MEMORY;
	op->immediate = b == LANE_IMMEDIATE ? (__s32)t->immediate : 0;
	t->memory_is_loaded |= reads_memory;
	return op;
}

struct micro_op *emit_move(struct translation *t, __u8 dst, __u8 source, unsigned int size)
{
	return emit(t, OP_MOVE, dst, LANE_ZERO, source, size);
}

void emit_constant(struct translation *t, __u8 dst, __u64 bits)
{
	struct micro_op *op = emit(t, OP_CONSTANT, dst, LANE_ZERO, LANE_ZERO, 8);

	op->displacement = (__s32)bits;
	op->immediate = (__s32)(bits >> 32);
}

struct micro_op *emit_vector(struct translation *t, __u8 opcode, __u8 dst, __u8 a, __u8 b,
			     unsigned int element_size)
{
	struct micro_op *op = emit(t, opcode, dst, a, b, element_size);

	op->source_size_log2 = log2_of(vector_size(t));
	op->clears_upper_half =
		is_vex(t) && vector_size(t) < VECTOR_BYTES && is_vector_register(dst);
	return op;
}

void emit_stop(struct translation *t)
{
	t->ops[0] = (struct micro_op){ .opcode = OP_STOP };
	t->op_count = 1;
}

struct micro_op *emit_lanes(struct translation *t, __u8 dst, const __u8 lanes[VECTOR_LANES])
{
	__u8 source = LANE_ZERO;
	__u32 picks = 0;

	for (int i = 0; i < VECTOR_LANES; i++) {
		picks |= (__u32)lanes[i] << 8 * i;
		if (lanes[i] >= LANE_MEMORY && lanes[i] < LANE_MEMORY + VECTOR_LANES)
			source = LANE_MEMORY;
	}

	struct micro_op *op = emit(t, OP_PICK_LANES, dst, LANE_ZERO, source, 8);

	op->immediate = (__s32)picks;
	return op;
}

__u8 translation_register(ZydisRegister reg)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	if (reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7)
		return LANE_K0 + (reg - ZYDIS_REGISTER_K0);
	if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
		return whole - ZYDIS_REGISTER_RAX;
	if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
		return LANE_YMM0 + (whole - ZYDIS_REGISTER_ZMM0) * VECTOR_LANES;
	return LANE_DISCARD;
}

static void use_register_as_address(struct translation *t, __u8 base, int offset)
{
	t->memory = (struct micro_op){ .base = base, .index = LANE_ZERO, .displacement = offset };
}

void translation_use_memory(struct translation *t, __u8 base, int offset, unsigned int size)
{
	use_register_as_address(t, base, offset);
	t->memory_size = size;
	t->memory_is_loaded = false;
}

bool translation_resolve_memory(struct translation *t, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	bool is_relative = memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP;
	bool is_accessed = memory->type == ZYDIS_MEMOP_TYPE_MEM;
	__s64 displacement = memory->disp.value + (is_relative ? t->instruction.length : 0);
	/* In a LEA of 32 bits, the width of the address makes no difference. */
	unsigned int needed_width = is_accessed ? 64 : t->instruction.operand_width;

	if (!is_accessed && memory->type != ZYDIS_MEMOP_TYPE_AGEN)
		return false;
	if (displacement != (__s32)displacement || t->instruction.address_width < needed_width ||
	    (is_accessed && memory->segment == ZYDIS_REGISTER_GS))
		return false;

	use_register_as_address(t, is_relative ? LANE_IP : LANE_ZERO, (__s32)displacement);
	if (memory->base && !is_relative)
		t->memory.base = translation_register(memory->base);
	if (memory->index) {
		t->memory.index = translation_register(memory->index);
		t->memory.scale_log2 = log2_of(memory->scale);
	}
	t->memory_size = operand->size / 8;

	if (is_accessed && memory->segment == ZYDIS_REGISTER_FS) {
		/* The segment's base takes the place of the index. */
		emit(t, OP_ADDRESS, LANE_ADDRESS, LANE_ZERO, LANE_ZERO, 8);
		use_register_as_address(t, LANE_ADDRESS, 0);
		t->memory.index = LANE_FS_BASE;
	}
	return true;
}

static bool is_high_byte(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH;
}

static bool resolve_operand(struct translation *t, unsigned int index)
{
	const ZydisDecodedOperand *operand = &t->operands[index];

	switch (operand->type) {
	case ZYDIS_OPERAND_TYPE_IMMEDIATE:
		t->regs[index] = LANE_IMMEDIATE;
		t->immediate = operand->imm.value.s;
		return true;
	case ZYDIS_OPERAND_TYPE_MEMORY:
		t->regs[index] = LANE_MEMORY;
		if (!translation_resolve_memory(t, operand) ||
		    __builtin_popcount(t->memory_size) != 1)
			return false;
		/* A rule takes 512 bits in two halves. */
		t->memory_size = MIN(t->memory_size, VECTOR_BYTES);
		return true;
	case ZYDIS_OPERAND_TYPE_REGISTER:
		t->regs[index] = translation_register(operand->reg.value);
		if (is_high_byte(operand)) {
			__u8 copy = LANE_HIGH_BYTE_0 + index;

			emit(t, OP_SHIFT_RIGHT, copy, t->regs[index], LANE_IMMEDIATE, 2)
				->immediate = 8;
			t->regs[index] = copy;
		}
		return t->regs[index] != LANE_DISCARD;
	default:
		return false;
	}
}

/* Zydis lists it second, so that the other operands would have places unlike those in AVX2. */
static void set_mask_aside(struct translation *t)
{
	ZydisDecodedInstruction *instruction = &t->instruction;
	ZydisDecodedOperand mask = t->operands[1];

	t->mask = LANE_K0;
	if (instruction->operand_count_visible < 2 || mask.encoding != ZYDIS_OPERAND_ENCODING_MASK)
		return;
	t->mask = translation_register(mask.reg.value);
	instruction->operand_count_visible--;
	memmove(&t->operands[1], &t->operands[2],
		(instruction->operand_count_visible - 1) * sizeof(mask));
	t->operands[instruction->operand_count_visible] = mask;
}

bool translation_resolve_operands(struct translation *t)
{
	set_mask_aside(t);
	for (unsigned int i = 0; i < t->instruction.operand_count_visible; i++) {
		if (!resolve_operand(t, i))
			return false;
	}
	return true;
}

void translation_write_high_bytes(struct translation *t)
{
	for (unsigned int i = 0; i < t->instruction.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &t->operands[i];

		if (is_high_byte(operand) && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)) {
			__u8 whole = translation_register(operand->reg.value);

			emit(t, OP_SET_HIGH_BYTE, whole, whole, t->regs[i], 2)->source_size_log2 =
				0;
		}
	}
}
