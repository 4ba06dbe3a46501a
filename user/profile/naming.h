/* The names and entries of functions, which clang and GCC see differently. */
#pragma once

#include "binary/symbols.h"
#include "dwarf/index.h"

/* The name under which GCC looks up an out-of-line function. The caller frees it. */
char *naming_for_gcc(const struct symbols *symbols, const struct function *function);

/* Whether GCC split `function` off another one of its name, whose prologue calls it. */
bool naming_is_gcc_part(const struct symbols *symbols, const struct function *function);

/* Whether llvm-profgen takes a branch to this address in `function` for a call of it. */
bool naming_is_llvm_entry(const struct symbols *symbols, const struct dwarf_index *index,
			  const struct function *function, uint64_t elf_vaddr);

/* `name` without the suffixes, such as ".cold" or ".isra.0", of a clone. The caller frees it. */
char *naming_stem(const char *name);

/* Whether clang numbers such functions anew in each file, so that the name identifies nothing. */
bool naming_is_ambiguous(const char *name);
