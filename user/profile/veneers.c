#include "profile/veneers.h"

/* The longest that a linker writes loads a 64-bit address in four steps. */
#define MAX_VENEER_BYTES 32

/* The start of the veneer that holds the address, or 0. */
static uint64_t veneer_around(const struct symbols *symbols, uint64_t elf_vaddr)
{
	uint64_t start = symbols_around(symbols, elf_vaddr).start;
	const struct symbol *symbol =
		elf_vaddr - start < MAX_VENEER_BYTES ? symbols_first_at(symbols, start) : NULL;

	return symbol && symbol->is_veneer ? start : 0;
}

void veneers_bypass(struct flow *flow, const struct symbols *symbols)
{
	g_autoptr(GHashTable) destinations = g_hash_table_new(NULL, NULL);
	unsigned int kept = 0;

	array_for_each(const struct flow_count, branch, flow->branches) {
		uint64_t veneer = veneer_around(symbols, branch->from);

		if (veneer)
			g_hash_table_insert(destinations, GSIZE_TO_POINTER(veneer),
					    GSIZE_TO_POINTER(branch->to));
		else
			g_array_index(flow->branches, struct flow_count, kept++) = *branch;
	}
	g_array_set_size(flow->branches, kept);
	array_for_each(struct flow_count, branch, flow->branches)
		branch->to = GPOINTER_TO_SIZE(g_hash_table_lookup(destinations,
								  GSIZE_TO_POINTER(branch->to)))
				     ?: branch->to;
	flow_order(flow);
}
