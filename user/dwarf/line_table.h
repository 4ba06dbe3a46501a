/* A compilation unit's line table. */
#pragma once

#include "binary/debug_info.h"

/* Holds from its address up to the next row's. */
struct line_row {
	uint64_t elf_vaddr;
	uint32_t line; /* 0 if the code has none */
	uint32_t discriminator;
	uint32_t file;	      /* an index into the unit's list of files */
	uint32_t column : 31; /* 0 if unknown */
	bool is_marker : 1;   /* see markers.h */
};

/* What else is known of the unit's code. */
struct unit_code {
	const GArray *segments;
	uint32_t (*declaration_line)(void *context, uint64_t elf_vaddr); /* of its function, or 0 */
	void *context;
	bool has_markers; /* see markers.h */
};

/*
 * A GArray of struct line_row for the code in the segments, ordered by address, or NULL if the
 * table is missing or damaged.
 */
GArray *line_table_read(const struct debug_info *debug_info, const struct unit_code *code,
			Dwarf_Die *unit);

/* Among rows that share an address, the last one wins. */
struct line_row line_table_find(const GArray *rows, uint64_t elf_vaddr, uint64_t *row_end);

/* Those of the others that start a statement, if the unit has markers. Returns how many. */
size_t line_table_hidden(const GArray *rows, uint64_t elf_vaddr, const struct line_row **first);
