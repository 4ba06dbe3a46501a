#include "record/exclusion.h"

#include "store/lock.h"

/* Two that start together each see the other's claims, and both give way, for a random time. */
#define ATTEMPTS 4
#define LONGEST_PAUSE_US 100000

/* What a recorder claims of a set. */
#define RECORDS "records"
#define LIES_IN "lies in"

struct board {
	int claims;
	const char *realm;
};

static char *claim_name(struct board board, const char *relation, const char *set)
{
	return g_strdup_printf("%s %s %s", board.realm, relation, set);
}

static void claim_all(struct board board, const char *relation, GHashTable *sets)
{
	g_autofree const char **all = (const char **)g_hash_table_get_keys_as_array(sets, NULL);

	for (const char **set = all; *set; set++) {
		g_autofree char *name = claim_name(board, relation, *set);

		lock_claim(board.claims, name);
	}
}

static bool is_claimed(struct board board, const char *relation, const char *set)
{
	g_autofree char *name = claim_name(board, relation, set);

	return lock_is_claimed(board.claims, name);
}

static bool any_is_claimed(struct board board, const char *relation, GHashTable *sets)
{
	g_autofree const char **all = (const char **)g_hash_table_get_keys_as_array(sets, NULL);

	for (const char **set = all; *set; set++) {
		if (is_claimed(board, relation, *set))
			return true;
	}
	return false;
}

static bool overlaps(struct board board, const struct scope *scope)
{
	/* Nobody claims the empty name, unless the file system has no locks and all is in doubt. */
	if (!is_claimed(board, LIES_IN, SCOPE_EVERYTHING) || lock_is_claimed(board.claims, ""))
		return false;
	if (any_is_claimed(board, RECORDS, scope->own) ||
	    any_is_claimed(board, RECORDS, scope->enclosing) ||
	    any_is_claimed(board, LIES_IN, scope->own))
		return true;

	g_autoptr(GHashTable) current = string_set_create();

	scope_add_current(scope, current);
	return any_is_claimed(board, RECORDS, current);
}

bool exclusion_claim(const struct scope *scope, const char *shown, int *result, GError **error)
{
	auto_ptr(store) store = store_create(".", NULL);

	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		if (attempt)
			g_usleep(g_random_int_range(0, LONGEST_PAUSE_US));

		auto_fd int claims = lock_open(store);
		const struct board board = { claims, scope->realm };

		claim_all(board, RECORDS, scope->own);
		claim_all(board, LIES_IN, scope->enclosing);
		if (!overlaps(board, scope)) {
			*result = g_steal_fd(&claims);
			return true;
		}
	}
	return fail_with(error,
			 "another recorder already records this target, or part of it, into %s, so "
			 "it would count twice. Use that recorder's profile, stop it, or name "
			 "another directory with -o.",
			 shown);
}
