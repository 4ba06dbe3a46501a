/* Finding the lines whose one count cannot tell a compiler the odds of their own branches. */
#pragma once

#include "arch/instruction.h"
#include "profile/profile.h"

/* One instruction, and where it was counted. */
struct attributed {
	uint64_t elf_vaddr;
	const struct instruction *instruction;
	uint64_t count;
	struct instance *instance;
	const struct line *line;
};

/* Sets each instance's decisions. `code` holds struct attributed, ordered by address. */
void gcc_measure_ambiguous_lines(struct profile *profile, const GArray *code);
