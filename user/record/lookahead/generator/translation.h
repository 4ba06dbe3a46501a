/* What the tables of instruction rules share: one instruction on its way to micro-operations. */
#pragma once

#include <glib.h>

#include "record/lookahead/generator/decoder.h"

struct translation {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

	/* The visible operands as registers, or as LANE_MEMORY and LANE_IMMEDIATE. */
	__u8 regs[ZYDIS_MAX_OPERAND_COUNT_VISIBLE];
	__s64 immediate;
	__u8 mask; /* of an EVEX instruction, which `regs` leaves out. LANE_K0 means none */
	__u8 changed_flags;

	struct micro_op memory; /* only the fields of the memory operand */
	unsigned int memory_size;
	bool memory_is_loaded;

	struct micro_op ops[FORM_LONGEST_CHAIN];
	unsigned int op_count;
};

struct shuffle;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that tables read best */
struct rule {
	ZydisMnemonic mnemonic;
	/* False for a form that is not modelled; what it has emitted is then dropped. */
	bool (*translate)(struct translation *t, const struct rule *rule);
	__u8 opcode;
	__u8 size;	 /* of a number or an element, if the operands do not tell */
	__u8 other_size; /* of the other side of a conversion */
	unsigned int (*pattern)(const struct shuffle *shuffle, unsigned int index);
};

#define RULE(name, ...) { ZYDIS_MNEMONIC_##name, __VA_ARGS__ }
#define SSE_AND_AVX(name, ...) RULE(name, __VA_ARGS__), RULE(V##name, __VA_ARGS__)
#define EACH_WIDTH(name, translate, opcode)                                       \
	RULE(name##B, translate, opcode, 1), RULE(name##W, translate, opcode, 2), \
		RULE(name##D, translate, opcode, 4), RULE(name##Q, translate, opcode, 8)

/* Each ends with a rule of zeros. */
extern const struct rule control_rules[], integer_rules[], float_rules[], vector_rules[],
	shuffle_rules[], mask_rules[], evex_rules[];

/* Zydis has a mnemonic for each condition and width of these, so they go by category. */
bool translate_conditional_jump(struct translation *t);
bool translate_conditional_move(struct translation *t);
bool translate_set_condition(struct translation *t);
bool translate_string(struct translation *t);

void translate_system_call(struct translation *t);

/* MOVD and MOVQ, in any encoding. */
bool translate_move_lowest(struct translation *t, const struct rule *rule);

/* `condition` is as in the low four bits of a conditional opcode. */
#define CONDITION_EQUAL 4
void set_condition(struct micro_op *op, unsigned int condition);

/* Makes the outputs of any instruction unknown. False if they cannot all be listed. */
bool translate_unmodelled(struct translation *t);

/* Fills `regs` and the memory operand. False if the machine lacks one of the operands. */
bool translation_resolve_operands(struct translation *t);
bool translation_resolve_memory(struct translation *t, const ZydisDecodedOperand *operand);
void translation_write_high_bytes(struct translation *t);

/* The register that holds all of `reg`, or LANE_DISCARD if the machine has none. */
__u8 translation_register(ZydisRegister reg);

/* Replaces the memory operand with the `size` bytes at `base` + `offset`. */
void translation_use_memory(struct translation *t, __u8 base, int offset, unsigned int size);

/*
 * Appends a micro-operation on `size` bytes, which changes no flags until the caller says so. It
 * loads if it is the first to read LANE_MEMORY, and stores if it writes there. It gets the address
 * and the immediate only if it uses them, or the table would need more forms.
 */
struct micro_op *emit(struct translation *t, __u8 opcode, __u8 dst, __u8 a, __u8 b,
		      unsigned int size);
struct micro_op *emit_move(struct translation *t, __u8 dst, __u8 source, unsigned int size);
void emit_constant(struct translation *t, __u8 dst, __u64 bits);

/* The same on a whole vector, or on 256 bits of a longer one. */
struct micro_op *emit_vector(struct translation *t, __u8 opcode, __u8 dst, __u8 a, __u8 b,
			     unsigned int element_size);

/* Replaces all that has been emitted. */
void emit_stop(struct translation *t);

/* Builds `dst` from four lanes. */
struct micro_op *emit_lanes(struct translation *t, __u8 dst, const __u8 lanes[VECTOR_LANES]);

static inline unsigned int log2_of(unsigned int size)
{
	return __builtin_ctz(size);
}

static inline unsigned int operand_size(const struct translation *t, unsigned int index)
{
	return t->operands[index].size / 8;
}

/* Or EVEX. */
static inline bool is_vex(const struct translation *t)
{
	return t->instruction.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
}

static inline bool is_vector_register(__u8 reg)
{
	return reg >= LANE_YMM0;
}

/* The index of the last operand that is not an immediate: `b`, in a vector instruction. */
static inline unsigned int last_source(const struct translation *t)
{
	unsigned int last = t->instruction.operand_count_visible - 1;

	return t->regs[last] == LANE_IMMEDIATE ? last - 1 : last;
}

/* The one before that: the destination itself in SSE, and an operand of its own in AVX. */
static inline __u8 first_source(const struct translation *t)
{
	return t->regs[last_source(t) ? last_source(t) - 1 : 0];
}

static inline unsigned int vector_size(const struct translation *t)
{
	return is_vex(t) ? MIN(t->instruction.avx.vector_length / 8, VECTOR_BYTES)
			 : VECTOR_BYTES / 2;
}
