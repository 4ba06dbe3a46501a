#include "dwarf/markers.h"

struct stack {
	struct frame frames[MAX_DWARF_DEPTH];
	size_t depth;
};

struct owner {
	struct stack *stack; /* NULL if none was found */
	struct frame *frame;
};

/* A row names no function. Its own is the one that is declared nearest above it, in its file. */
static void find_owner(struct stack *stack, const struct line_row *row, struct owner *best)
{
	for (struct frame *frame = stack->frames; frame < stack->frames + stack->depth; frame++) {
		if (frame->file == row->file && row->line - frame->declaration_line <= INT16_MAX &&
		    (!best->stack || frame->declaration_line > best->frame->declaration_line))
			*best = (struct owner){ stack, frame };
	}
}

void markers_visit(struct dwarf_index *index, uint64_t elf_vaddr, bool is_fallen_into,
		   marker_visitor *visit, void *context)
{
	const struct line_row *rows;
	size_t count = dwarf_index_hidden_rows(index, elf_vaddr, &rows);
	struct stack here, before;
	uint64_t unused;

	if (!count)
		return;
	here.depth = dwarf_index_frames(index, elf_vaddr, here.frames, &unused);
	before.depth = 0;
	if (is_fallen_into &&
	    dwarf_index_function(index, elf_vaddr - 1) == dwarf_index_function(index, elf_vaddr))
		before.depth = dwarf_index_frames(index, elf_vaddr - 1, before.frames, &unused);
	for (const struct line_row *row = rows; row < rows + count; row++) {
		struct owner owner = { 0 };

		find_owner(&here, row, &owner);
		find_owner(&before, row, &owner);
		if (!owner.stack)
			continue;

		struct frame original = *owner.frame;

		owner.frame->line = row->line;
		owner.frame->column = row->column;
		owner.frame->discriminator = row->discriminator;
		visit(context, owner.stack->frames, owner.frame - owner.stack->frames + 1);
		*owner.frame = original;
	}
}
