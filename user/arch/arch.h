/* The kinds of machine code that we can read. A binary's own header chooses among them. */
#pragma once

#include "arch/instruction.h"

/* For messages: those in the table of arch.c. */
#define ARCH_NAMES "x86-64 and AArch64"

#define MAX_SLOT_LEAD 32

struct arch {
	const char *name;
	const char *machine;   /* as uname and compilers spell it */
	const char *perf_name; /* as perf does, in a file that it has rewritten */
	const char *go_name;
	uint16_t elf_machine;
	uint32_t largest_page; /* that a kernel may use, in bytes */
	/* False unless `bytes`, which lie at `elf_vaddr`, start with a valid instruction. */
	bool (*decode)(const uint8_t *bytes, size_t size, uint64_t elf_vaddr,
		       struct instruction *instruction);
	/*
	 * Where an indirect branch takes its target from, if the code itself tells. Or 0. `bytes`
	 * are the branch's own, and the `lead` bytes before them are of the same block.
	 */
	uint64_t (*find_slot)(const uint8_t *bytes, size_t lead, const struct instruction *branch);
	/* What the instruction at `bytes` has to do with a decision. All is zero if nothing. */
	struct operation (*describe)(const uint8_t *bytes, size_t size);
	uint8_t call_sizes[8]; /* the usual ones first; 0 ends them */
	/* Symbols named $x and $d mark where code and data begin, and name nothing. */
	bool has_mapping_symbols;
	bool has_veneers; /* see binary/symbols.h */
};

extern const struct arch arch_x86_64, arch_aarch64;

/* That of a 64-bit, little-endian file with this e_machine, or NULL. */
const struct arch *arch_find(uint16_t elf_machine);

/* By `machine` or `perf_name`. NULL for any other, and for NULL. */
const struct arch *arch_named(const char *name);

/* The one that this program was built for. */
const struct arch *arch_host(void);
