/* What a profile needs to know about a machine instruction. x86.c is the only decoder. */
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

/* False if `bytes`, which lie at `elf_vaddr`, do not start with a whole, valid instruction. */
bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t elf_vaddr,
			struct instruction *instruction);

/* Likewise: the address of its operand in memory, if that is relative to the code. Or else 0. */
uint64_t instruction_slot(const uint8_t *bytes, size_t size, uint64_t elf_vaddr);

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
