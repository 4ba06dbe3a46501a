/* From an entry of a table (table.h) to edges. Recording and importing share these rules. */
#pragma once

#include "bpf/table.h"

#include "counts/counts.h"

/* Where one of an entry's addresses lies. */
struct branch_end {
	bool is_user;	    /* false for the kernel, and for no address at all */
	const void *binary; /* anything that tells binaries apart; NULL outside them */
	uint64_t file_offset;
	uint64_t mapped_bytes; /* from here to the end of the mapping */
};

/* The edge that the binary at `to` stores, if any. */
static inline bool branch_arrival(const struct table_slot *slot, const struct branch_end *from,
				  const struct branch_end *to, enum source source,
				  struct edge_count *addend)
{
	struct edge edge = { .from = EDGE_NONE, .to = to->file_offset, .next = EDGE_NONE };

	/* A return from the kernel is no branch of the program's, and must not add to a head. */
	if (from->is_user)
		edge.from = from->binary == to->binary ? from->file_offset : EDGE_OUTSIDE;
	if (slot->run >= TABLE_RUN_BASE && slot->run - TABLE_RUN_BASE < to->mapped_bytes)
		edge.next = to->file_offset + (slot->run - TABLE_RUN_BASE);
	*addend = (struct edge_count){ edge,
				       { slot->count[0], slot->count[1] },
				       from->is_user ? slot->mispredicts : 0 };
	return source == SOURCE_IP || edge.from != EDGE_NONE || edge.next != EDGE_NONE;
}

/* The edge that the binary at `from` stores, if the branch leaves it for other user code. */
static inline bool branch_departure(const struct table_slot *slot, const struct branch_end *from,
				    const struct branch_end *to, struct edge_count *addend)
{
	*addend = (struct edge_count){ { from->file_offset, EDGE_OUTSIDE, EDGE_NONE },
				       { slot->count[0], slot->count[1] },
				       slot->mispredicts };
	return from->binary && to->is_user && to->binary != from->binary;
}
