/* Opening a binary's DWARF, in the binary itself or where debug_search_run() found it. */
#pragma once

#include <elfutils/libdw.h>

#include "binary/binary.h"

/* Ends every message whose remedy is to build with debug info. */
#define DEBUG_INFO_REMEDY                                                            \
	"with -g (GCC) or -gline-tables-only -fdebug-info-for-profiling (clang) or " \
	"-Cdebuginfo=1 (rustc), and record again."

struct debug_info {
	Elf *elf;
	int fd;		 /* that of `elf`, if it is not one of the binary's; otherwise -1 */
	Elf *supplement; /* NULL unless dwz made one */
	Dwarf *dwarf;
	const Elf_Data *line_programs; /* .debug_line, expanded; NULL if there is none */
	GPtrArray *handles;	       /* every Dwarf that was opened */
};

/* Fails with FAILURE_NO_DEBUG_INFO. */
bool debug_info_open(const struct binary *binary, struct debug_info **debug_info, GError **error);
void debug_info_destroy(struct debug_info *debug_info);
DEFINE_AUTO_PTR(debug_info)

/*
 * One more handle on the same sections, or NULL. libdw fills its caches without locks, so each
 * thread needs its own. `debug_info` owns it. Call this before the threads start.
 */
Dwarf *debug_info_add_handle(struct debug_info *debug_info);

/* Why split units may be missing, and what to do: sentences that the caller frees. */
char *debug_info_split_remedy(const struct binary *binary);
