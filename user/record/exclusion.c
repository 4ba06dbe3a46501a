#include "record/exclusion.h"

#include "record/broker/procfs.h"
#include "store/lock.h"

/* Two that start together each see the other's claims, and both give way, for a random time. */
#define ATTEMPTS 4
#define LONGEST_PAUSE_US 100000

/* What a recorder claims of a set. */
#define RECORDS "records"
#define LIES_IN "lies in"

/* Containers that share a directory have the same pids and paths for different things. */
static char *claim_name(const char *relation, const char *set)
{
	return g_strdup_printf("%u %s %s", procfs_pid_namespace(), relation, set);
}

static void claim_all(int claims, const char *relation, GHashTable *sets)
{
	g_autofree const char **all = (const char **)g_hash_table_get_keys_as_array(sets, NULL);

	for (const char **set = all; *set; set++) {
		g_autofree char *name = claim_name(relation, *set);

		lock_claim(claims, name);
	}
}

static bool is_claimed(int claims, const char *relation, const char *set)
{
	g_autofree char *name = claim_name(relation, set);

	return lock_is_claimed(claims, name);
}

static bool any_is_claimed(int claims, const char *relation, GHashTable *sets)
{
	g_autofree const char **all = (const char **)g_hash_table_get_keys_as_array(sets, NULL);

	for (const char **set = all; *set; set++) {
		if (is_claimed(claims, relation, *set))
			return true;
	}
	return false;
}

static bool overlaps(int claims, const struct scope *scope)
{
	/* Nobody claims the empty name, unless the file system has no locks and all is in doubt. */
	if (!is_claimed(claims, LIES_IN, SCOPE_EVERYTHING) || lock_is_claimed(claims, ""))
		return false;
	if (any_is_claimed(claims, RECORDS, scope->own) ||
	    any_is_claimed(claims, RECORDS, scope->enclosing) ||
	    any_is_claimed(claims, LIES_IN, scope->own))
		return true;

	g_autoptr(GHashTable) current = string_set_create();

	scope_add_current(scope, current);
	return any_is_claimed(claims, RECORDS, current);
}

bool exclusion_claim(const struct scope *scope, const char *shown, int *result, GError **error)
{
	auto_ptr(store) store = store_create(".", NULL);

	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		if (attempt)
			g_usleep(g_random_int_range(0, LONGEST_PAUSE_US));

		auto_fd int claims = lock_open(store);

		claim_all(claims, RECORDS, scope->own);
		claim_all(claims, LIES_IN, scope->enclosing);
		if (!overlaps(claims, scope)) {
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
