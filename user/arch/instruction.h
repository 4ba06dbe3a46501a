/* What a profile needs to know about a machine instruction.  */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_PADDING, /* does nothing; aligns what follows */
	INSTRUCTION_CONDITIONAL_JUMP,
	INSTRUCTION_JUMP,
	INSTRUCTION_INDIRECT_JUMP,
	INSTRUCTION_CALL, /* direct or indirect */
	INSTRUCTION_RETURN,
	INSTRUCTION_TRAP,
};

struct instruction {
	uint64_t elf_vaddr;
	int32_t displacement; /* of a direct branch's target, from the instruction's end */
	uint8_t size;
	uint8_t kind; /* enum instruction_kind */
};

/* Whether signed or not. */
enum relation {
	RELATION_UNKNOWN,
	RELATION_UNORDERED, /* a test for NaN, which is part of another comparison */
	RELATION_EQUAL,
	RELATION_NOT_EQUAL,
	RELATION_LESS,
	RELATION_NOT_LESS,
	RELATION_GREATER,
	RELATION_NOT_GREATER,
};

/* What a branch tests, in machine code or in a compiler's own terms. */
struct condition {
	enum relation relation;
	bool has_constant; /* as its second operand */
	int64_t constant;
};

/* An instruction's part in a decision. */
struct operation {
	bool compares;		    /* a jump may do so itself */
	bool selects;		    /* it decides without a branch */
	struct condition condition; /* a jump has the relation, and a comparison the constant */
};

static inline uint64_t instruction_end(const struct instruction *instruction)
{
	return instruction->elf_vaddr + instruction->size;
}

static inline uint64_t instruction_target(const struct instruction *instruction)
{
	return instruction_end(instruction) + (uint64_t)(int64_t)instruction->displacement;
}

/* Whether the next instruction can run after it. */
static inline bool instruction_goes_on(const struct instruction *instruction)
{
	return instruction->kind <= INSTRUCTION_CONDITIONAL_JUMP ||
	       instruction->kind == INSTRUCTION_CALL;
}
