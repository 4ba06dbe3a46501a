#include "export/kinship.h"

#include <string.h>

#include "base/demangle.h"
#include "binary/span.h"
#include "counts/edge_table.h"
#include "profile/flow.h"
#include "profile/naming.h"

struct makeup {
	GHashTable *counts; /* from the name of each function to a double */
	double total;
};

/* Rust's names hold a hash, which changes with the compiler. */
static char *lasting_name(const char *symbol)
{
	return g_str_has_prefix(symbol, "_R") ||
			       (g_str_has_prefix(symbol, "_ZN") && strstr(symbol, "17h"))
		       ? demangle(symbol)
	       : g_ascii_isdigit(symbol[strlen(symbol) - !!*symbol]) ? naming_stem(symbol)
								     : g_strdup(symbol);
}

struct makeup *makeup_create(const struct build *build)
{
	struct makeup *makeup = g_new0(struct makeup, 1);
	auto_ptr(symbols) symbols = symbols_read(build->binary);
	const GArray *defined = symbols->defined;
	g_autofree double *counts = g_new0(double, defined->len + 1);

	makeup->counts = string_map_create(g_free);
	ptr_array_for_each(const struct stratum, stratum, build->counts->strata) {
		array_for_each(const struct edge_count, entry, stratum->edges->entries) {
			uint64_t elf_vaddr = flow_address(build->binary->segments, entry->edge.to);

			if (elf_vaddr != EDGE_OUTSIDE)
				counts[address_lower_bound(defined, elf_vaddr + 1)] +=
					(double)entry->count[0] + (double)entry->count[1];
		}
	}
	for (unsigned int i = 0; i < defined->len; i++) {
		const struct symbol *symbol = &g_array_index(defined, struct symbol, i);
		g_autofree char *name = symbol->is_function ? lasting_name(symbol->name) : NULL;

		if (!name)
			continue;
		if (!g_hash_table_contains(makeup->counts, name))
			g_hash_table_insert(makeup->counts, g_strdup(name), g_new0(double, 1));
		*(double *)g_hash_table_lookup(makeup->counts, name) += counts[i + 1];
		makeup->total += counts[i + 1];
	}
	return makeup;
}

void makeup_destroy(struct makeup *makeup)
{
	if (!makeup)
		return;
	g_hash_table_unref(makeup->counts);
	g_free(makeup);
}

/* Whether `other` has the functions that hold most of the counts. Counts the shared functions. */
static bool runs_in(const struct makeup *makeup, const struct makeup *other, unsigned int *shared)
{
	GHashTableIter iterator;
	void *name, *count;
	double found = 0;

	*shared = 0;
	g_hash_table_iter_init(&iterator, makeup->counts);
	while (g_hash_table_iter_next(&iterator, &name, &count)) {
		if (g_hash_table_contains(other->counts, name)) {
			found += *(const double *)count;
			++*shared;
		}
	}
	return 2 * found >= makeup->total;
}

/* Programs share runtimes, in which they may spend most of their time or have most of their code.
 */
bool makeups_are_akin(const struct makeup *a, const struct makeup *b)
{
	unsigned int fewest = MIN(g_hash_table_size(a->counts), g_hash_table_size(b->counts)),
		     shared;

	return !fewest ||
	       ((runs_in(a, b, &shared) || runs_in(b, a, &shared)) && 2 * shared >= fewest);
}
