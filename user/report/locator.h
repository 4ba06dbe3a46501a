/* From an address to the records of an analysis, which are made as they are first needed. */
#pragma once

#include "report/analysis.h"

struct level {
	struct copy *copy;
	struct routine_line *line; /* NULL if the code has none */
	/* Set if the routine, or its line, is also at a level further out. */
	bool repeats_routine;
	bool repeats_line;
};

struct locator {
	const struct program *program;
	struct analysis *analysis;

	/* The inline stack of the addresses from `start` up to `end`, outermost first. */
	uint64_t start;
	uint64_t end;
	bool is_described;
	size_t depth; /* at least 1 */
	struct level levels[MAX_DWARF_DEPTH];
};

/* An empty table for `records` of struct analysis. */
GHashTable *locator_create_records(void);

void locator_move(struct locator *locator, uint64_t elf_vaddr);

/* Gives the routines that exist at an address their lines there. Returns where to go on. */
uint64_t locator_note_lines(struct locator *locator, uint64_t elf_vaddr);

/* The part of a line's count that comes from one copy. It starts as zeros. */
struct line_part {
	uint64_t count;
	bool is_of_own_code; /* as opposed to the first instruction of a call inlined there */
};

struct line_part *locator_line_part(struct locator *locator, const struct level *level);

bool locator_is_entry(const struct locator *locator, uint64_t elf_vaddr);
