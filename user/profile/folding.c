#include "profile/folding.h"

#include <string.h>

#include "profile/naming.h"

/* A constructor or destructor has several symbols, which differ in the digit after its C or D. */
static bool is_same_function(const char *a, const char *b)
{
	size_t at = 0;

	while (a[at] && a[at] == b[at])
		at++;
	if (a[at] == b[at])
		return true;
	return g_str_has_prefix(a, "_Z") && at && strchr("CDI", a[at - 1]) &&
	       g_ascii_isdigit(a[at]) && g_ascii_isdigit(b[at]) && !strcmp(a + at + 1, b + at + 1);
}

GPtrArray *folding_twins(const struct symbols *symbols, const struct function *function,
			 struct compiler reader)
{
	const struct symbol *first = symbols_first_at(symbols, function_entry(function));

	if (!symbols->may_be_folded || !first || !symbols_next_alias(symbols, first))
		return NULL;

	g_autofree char *own_name = naming_for_reader(symbols, function, reader);
	g_autofree char *own_stem = naming_stem(own_name);
	g_autoptr(GPtrArray) twins = owning_list_create();
	bool has_own_symbol = false;

	for (const struct symbol *symbol = first; symbol;
	     symbol = symbols_next_alias(symbols, symbol)) {
		g_autofree char *name = naming_of_symbol(symbol->name, reader);
		g_autofree char *stem = naming_stem(name);

		if (!symbol->is_function)
			continue;
		if (is_same_function(stem, own_stem)) {
			has_own_symbol = true;
			continue;
		}
		/* The symbols are in order, and the last of a constructor's has the code. */
		if (twins->len && is_same_function(twins->pdata[twins->len - 1], name))
			g_ptr_array_set_size(twins, (int)twins->len - 1);
		g_ptr_array_add(twins, g_steal_pointer(&name));
	}
	return has_own_symbol && twins->len ? g_steal_pointer(&twins) : NULL;
}

void folding_share_counts(struct profile *profile, struct roster *roster)
{
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
	auto_ptr(profile) shares = profile_create();

	ptr_array_for_each(const struct function, function, roster->covered) {
		const struct roster_entry *entry = roster_find(roster, function);
		g_autoptr(GPtrArray) twins = entry->weight ? folding_twins(roster->program->symbols,
									   function, roster->reader)
							   : NULL;
		struct instance *folded =
			twins ? g_tree_lookup(profile->functions,
					      &(struct instance){ .name = entry->own_name })
			      : NULL;

		if (!folded || !g_hash_table_add(done, folded))
			continue;
		profile_divide_instance(folded, twins->len + 1);
		ptr_array_for_each(const char, twin, twins)
			profile_add_instance(shares, profile_function(shares, twin), folded,
					     UINT_MAX);
	}
	profile_add(profile, shares);
}
