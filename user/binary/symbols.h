/* A binary's symbol table. */
#pragma once

#include "binary/binary.h"
#include "binary/span.h"

/* Clang can add this, and a hash of the source's path, to the name of each static function. */
#define UNIQUE_SUFFIX ".__uniq."

struct symbol {
	uint64_t elf_vaddr;
	const char *name;
	bool is_function;
	bool is_veneer; /* a linker's jump to a function that is too far away to call */
};

struct symbols {
	GArray *defined;	/* struct symbol, by address and then name; empty if stripped */
	GArray *section_starts; /* uint64_t: the addresses of the sections that hold code */
	GArray *data;		/* struct span: what mapping symbols mark as data among the code */
	GStringChunk *names;
	bool may_be_folded; /* its linker can fold identical functions, as GNU ld cannot */
};

/* A table that is missing or damaged gives no symbols. */
struct symbols *symbols_read(const struct binary *binary);
void symbols_destroy(struct symbols *symbols);
DEFINE_AUTO_PTR(symbols)

/* Adds the exported functions, each with a nameless symbol at its end. */
void symbols_add_exported(struct symbols *symbols, const struct binary *binary);

/* The first symbol at exactly this address, and then the others; NULL when there are no more. */
const struct symbol *symbols_first_at(const struct symbols *symbols, uint64_t elf_vaddr);
const struct symbol *symbols_next_alias(const struct symbols *symbols, const struct symbol *symbol);

/* From the last symbol at or below the address, or 0, to the next one, or UINT64_MAX. */
struct span symbols_around(const struct symbols *symbols, uint64_t elf_vaddr);

bool symbols_have(const struct symbols *symbols, const char *name);
