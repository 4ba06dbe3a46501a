/* Reading one compilation unit: its functions' bodies, and the calls inlined into each. */
#pragma once

#include <stdatomic.h>

#include "dwarf/function.h"
#include "dwarf/index.h"

/* What the units of one binary share. */
struct unit_source {
	const struct binary *binary;
	struct debug_info *debug_info;
	atomic_size_t ranges_read;
	struct dwarf_findings findings;
};

/* One thread at a time works on a unit, and only counts outside it, atomically. */
struct unit {
	Dwarf_Die die;	   /* has the ranges and the line table */
	Dwarf_Die content; /* the same, or its counterpart in a .dwo file */
	GArray *bodies;	   /* struct span of struct body; NULL until indexed */
	GArray *lines;	   /* struct line_row */
	struct compiler compiler;
	GPtrArray *owned_bodies;
	GPtrArray *owned_scopes;
	GArray *wanted; /* uint64_t: addresses that are about to be looked up, or NULL */
	bool lacks_split_unit;
};

/* A function's body, or a call inlined into it. */
struct scope {
	const struct scope *caller;
	size_t depth; /* 0 for the body */
	struct declaration declaration;
	uint32_t call_file;
	uint32_t call_line;
	uint32_t call_column;
	uint32_t call_discriminator;
	Dwarf_Die die;
};

struct body {
	struct function function;
	struct unit *unit;
	Dwarf_Die die;
	GArray *innermost; /* struct span of struct scope; NULL until needed */
};

/* Reads only the unit's address ranges, which it appends to `spans`. */
struct unit *unit_create(struct unit_source *source, const Dwarf_Die *die, GArray *spans);
void unit_free(void *pointer);

/* These fill in unit->bodies and unit->lines, and body->innermost. */
void unit_index(struct unit_source *source, struct unit *unit);
void body_index(struct unit_source *source, struct body *body);

/* In an indexed unit. NULL if no function with a name covers the address. */
struct body *unit_body(const struct unit *unit, uint64_t elf_vaddr);

struct compiler unit_compiler(Dwarf_Die *die);
