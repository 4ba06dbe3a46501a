/*
 * GCC marks the start of each statement in the line table, also of one that has no instruction of
 * its own, such as a `break` or a test that was merged. Those rows share an address with the next
 * instruction's. Without counts for them, GCC must guess that of a block that has only such lines.
 */
#pragma once

#include "dwarf/index.h"

/* `frames` is an inline stack, as from dwarf_index_frames(), that ends at the marker's line. */
typedef void marker_visitor(void *context, const struct frame *frames, size_t depth);

/*
 * Visits those markers at the address whose function has code there. If the instruction before goes
 * on to it, that one's functions count too.
 */
void markers_visit(struct dwarf_index *index, uint64_t elf_vaddr, bool is_fallen_into,
		   marker_visitor *visit, void *context);
