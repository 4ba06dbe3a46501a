#include "lookahead/translation.h"

#include <assert.h>
#include <stdint.h>

struct micro_op *emit(struct translation *t, __u8 opcode, __u8 dst, __u8 a, __u8 b,
		      unsigned int size)
{
	bool reads_memory = a == LANE_MEMORY || b == LANE_MEMORY;

	assert(t->op_count < DECODER_MAX_OPS);

	struct micro_op *op = &t->ops[t->op_count++];

	*op = t->memory;
	op->opcode = opcode;
	op->dst = dst;
	op->a = a;
	op->b = b;
	op->size_log2 = log2_of(size);
	op->source_size_log2 = log2_of(reads_memory || dst == LANE_MEMORY ? t->memory_size : size);
	op->loads = reads_memory && !t->memory_is_loaded;
	op->stores = dst == LANE_MEMORY;
	op->immediate = (__s32)t->immediate;
	t->memory_is_loaded |= reads_memory;
	return op;
}

struct micro_op *emit_move(struct translation *t, __u8 dst, __u8 source, unsigned int size)
{
	return emit(t, OP_MOVE, dst, LANE_ZERO, source, size);
}

void emit_stop(struct translation *t, enum walk_end reason)
{
	t->op_count = 0;
	emit(t, OP_STOP, LANE_DISCARD, LANE_ZERO, LANE_ZERO, 8)->immediate = (__s32)reason;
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

	if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
		return whole - ZYDIS_REGISTER_RAX;
	if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15)
		return LANE_YMM0 + (whole - ZYDIS_REGISTER_ZMM0) * VECTOR_LANES;
	return LANE_DISCARD;
}

static void use_register_as_address(struct translation *t, __u8 base, int offset)
{
	t->memory = (struct micro_op){ .base = base, .index = LANE_ZERO, .displacement = offset };
}

void translation_use_stack(struct translation *t, int offset)
{
	use_register_as_address(t, LANE_RSP, offset);
	t->memory_size = 8;
	t->memory_is_loaded = false;
}

/* Reduces the memory operand to LANE_ADDRESS. */
static void compute_address(struct translation *t, unsigned int size)
{
	emit(t, OP_ADDRESS, LANE_ADDRESS, LANE_ZERO, LANE_ZERO, size);
	use_register_as_address(t, LANE_ADDRESS, 0);
}

bool translation_resolve_memory(struct translation *t, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	bool is_relative = memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP;
	bool is_accessed = memory->type == ZYDIS_MEMOP_TYPE_MEM;
	__s64 displacement = memory->disp.value + (is_relative ? t->instruction.length : 0);

	if (!is_accessed && memory->type != ZYDIS_MEMOP_TYPE_AGEN)
		return false;
	if (displacement != (__s32)displacement ||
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

	if (t->instruction.address_width == 32)
		compute_address(t, 4);
	if (is_accessed && memory->segment == ZYDIS_REGISTER_FS) {
		if (t->memory.index != LANE_ZERO)
			compute_address(t, 8);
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
		return translation_resolve_memory(t, operand) && t->memory_size <= VECTOR_BYTES &&
		       __builtin_popcount(t->memory_size) == 1;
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

bool translation_resolve_operands(struct translation *t)
{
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
