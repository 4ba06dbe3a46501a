/*
 * The places at which a kernel rewrites its own code, or a module's. What ran there is not what the
 * file holds: a call may have become a no-op, a no-op a jump, and one instruction several.
 */
#pragma once

#include "binary/symbols.h"

/* Both hold struct span, and an instruction is in one if it starts there. */
struct patched_sites {
	GArray *all;
	GArray *passable; /* where the code may run straight on, whatever the file has */
};

/* NULL unless the binary is a kernel or a module. A table that is damaged gives no sites. */
struct patched_sites *patched_sites_read(const struct binary *binary,
					 const struct symbols *symbols);
void patched_sites_destroy(struct patched_sites *sites);

/* Whether the symbol starts the room before a function, which the kernel may fill with checks. */
bool patched_sites_is_preamble(const struct symbol *symbol);
