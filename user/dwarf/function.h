/* What DWARF says about the function behind a body or an inlined call. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

struct declaration {
	/*
	 * The linkage name if there is one. NULL also for names that no compiler writes, and that
	 * would break the lines of a text profile.
	 */
	const char *name;
	uint32_t line; /* 0 if unknown */
};

/* Follows DW_AT_abstract_origin and DW_AT_specification; the nearest value of each kind wins. */
struct declaration dwarf_function_declaration(Dwarf_Die *die);

/* Likewise its DW_AT_decl_file, which counts in the files of the attribute's own unit. */
bool dwarf_function_file(Dwarf_Die *die, Dwarf_Attribute *file);

/*
 * GCC gives a lambda no line. This is where the head of its closure's type starts, or of the class
 * of any other method; 0 if unknown.
 */
uint32_t dwarf_function_class_line(Dwarf_Die *die);

/* The source file that was compiled for it, also if LTO has moved its code. NULL if unknown. */
const char *dwarf_function_unit(Dwarf_Die *die);

/* Whether C or C++ source gave the function its symbol with an asm label. */
bool dwarf_function_has_label(Dwarf_Die *die);

/* Whether it has a mangled name that the debug info lacks, as GCC's does for local functions. */
bool dwarf_function_lacks_symbol(Dwarf_Die *die);

#define MAX_VARIANTS 2

/*
 * GCC names an inlined constructor or destructor by a symbol that does not exist. This finds those
 * of its variants for a complete object and for a base. Unused elements become NULL.
 */
void dwarf_function_variants(Dwarf_Die *die, const char *symbols[MAX_VARIANTS]);
