/* The kinds of machine code that we can read. A binary's own header chooses among them. */
#pragma once

#include "arch/instruction.h"

/* For messages: those in the table of arch.c. */
#define ARCH_NAMES "x86-64"

struct arch {
	uint16_t elf_machine;
	/* False unless `bytes`, which lie at `elf_vaddr`, start with a valid instruction. */
	bool (*decode)(const uint8_t *bytes, size_t size, uint64_t elf_vaddr,
		       struct instruction *instruction);
	/* Likewise: the address of its operand in memory, if that is relative to the code. Or 0. */
	uint64_t (*find_slot)(const uint8_t *bytes, size_t size, uint64_t elf_vaddr);
	/* Likewise: what it has to do with a decision. All is zero if nothing. */
	struct operation (*describe)(const uint8_t *bytes, size_t size);
};

extern const struct arch arch_x86_64;

/* That of a 64-bit file with this e_machine, or NULL. */
const struct arch *arch_find(uint16_t elf_machine);
