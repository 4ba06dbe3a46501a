/*
 * Opening an ELF file that anyone may have made. libelf allocates and reads as much as the headers
 * say, and a sparse file backs up any claim at no cost. docs/debug-info.md lists the limits.
 */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* NULL unless it is ELF, with headers, notes and section names within the limits. */
Elf *elf_file_begin(int fd, Elf_Cmd command);

/* Whether its unloaded sections, once read and expanded, would be far larger than its data. */
bool elf_file_is_inflated(Elf *elf, int fd);

/* Whether the range is large, and nearly all of it is holes or beyond the end. */
bool file_range_is_hollow(int fd, uint64_t offset, uint64_t size);

/* The section of this name, or NULL. */
Elf_Scn *elf_section_named(Elf *elf, const char *name);

/* Its contents, which `elf` owns. NULL if they are missing, empty or too large. */
Elf_Data *elf_file_table(Elf *elf, const char *name);
