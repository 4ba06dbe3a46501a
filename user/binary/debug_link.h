/* What an ELF file says about its debug info, read without touching any DWARF. */
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"

struct debug_links {
	bool has_dwarf;
	bool has_debug_section; /* a dwz file may hold only strings */
	char *id; /* lower-case hex: the build id, or a DWARF 5 supplement's checksum; or NULL */

	/* From .gnu_debuglink: the separate debug file's base name, or NULL, and its CRC-32. */
	char *debug_name;
	uint32_t debug_crc;

	/* From .gnu_debugaltlink or .debug_sup: where dwz moved shared entries to, or NULL. */
	char *supplement_path;
	char *supplement_id;
};

/* Never NULL: what is not an ELF file has no links. */
struct debug_links *debug_links_read(int fd);
void debug_links_destroy(struct debug_links *links);
DEFINE_AUTO_PTR(debug_links)

/* Whether the whole file has this checksum, as .gnu_debuglink computes it. */
bool debug_link_crc_matches(int fd, uint32_t crc);

/* The section .debug_KIND, also under its old name for compressed content, or NULL. */
Elf_Scn *elf_debug_section(Elf *elf, const char *kind);
