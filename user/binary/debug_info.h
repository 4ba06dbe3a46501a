/* Opening a binary's DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "binary/binary.h"

/* Ends every message whose remedy is to build with debug info. */
#define DEBUG_INFO_REMEDY                                                                       \
	"with -g (GCC) or -gline-tables-only -fdebug-info-for-profiling (clang), do not strip " \
	"it, and record again."

struct debug_info {
	Elf *elf;
	Dwarf *dwarf;
	const Elf_Data *line_programs; /* .debug_line, expanded; NULL if there is none */
};

/* Logs why it fails, with -ENODATA. */
int debug_info_open(const struct binary *binary, struct debug_info **debug_info);
void debug_info_destroy(struct debug_info *debug_info);
DEFINE_AUTO_DESTROY(debug_info)

/* The section of this name, or NULL. */
Elf_Scn *debug_info_section(const struct debug_info *debug_info, const char *name);
