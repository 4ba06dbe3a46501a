/* The names and entries of functions, which clang and GCC see differently. */
#pragma once

#include "binary/symbols.h"
#include "dwarf/index.h"

/* The name under which `reader` looks up an out-of-line function. The caller frees it. */
char *naming_for_reader(const struct symbols *symbols, const struct function *function,
			struct compiler reader);

/* The same for a function of which only the symbol is known. */
char *naming_of_symbol(const char *symbol, struct compiler reader);

/* The stem of that name for GCC, which is the same for every release. The caller frees it. */
char *naming_for_gcc(const struct symbols *symbols, const struct function *function);

/*
 * GCC 16 keeps one file for each name, so namesakes need a suffix that it strips. This one is the
 * same in every build. The caller frees it.
 */
char *naming_in_gcc_file(const char *name, const char *file);

/* Whether this is all that GCC's debug info calls an inlined lambda. */
bool naming_is_gcc_lambda(const char *name);

/* Whether GCC split `function` off another one of its name, whose prologue calls it. */
bool naming_is_gcc_part(const struct symbols *symbols, const struct function *function);

/* Whether llvm-profgen takes a branch to this address in `function` for a call of it. */
bool naming_is_llvm_entry(const struct symbols *symbols, const struct dwarf_index *index,
			  const struct function *function, uint64_t elf_vaddr);

/* `name` without the suffixes, such as ".cold" or ".isra.0", of a clone. The caller frees it. */
char *naming_stem(const char *name);

/* Whether clang numbers such functions anew in each file, so that the name identifies nothing. */
bool naming_is_ambiguous(const char *name);
