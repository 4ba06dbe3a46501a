#include "store/recovery.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/temporary.h"
#include "store/catalog.h"
#include "store/lock.h"
#include "store/parts.h"

bool recovery_note_run(const struct store *store, const char *run_name)
{
	g_autofree char *directory = store_path(store, STORE_RUNS, NULL, NULL);
	g_autofree char *path = store_path(store, STORE_RUNS, run_name, NULL);

	mkdir(directory, 0777);

	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);

	return fd >= 0;
}

void recovery_forget_run(const struct store *store, const char *run_name)
{
	g_autofree char *path = store_path(store, STORE_RUNS, run_name, NULL);

	unlink(path);
}

GPtrArray *recovery_list_runs(const struct store *store, bool alive)
{
	GPtrArray *runs = owning_list_create();
	g_autoptr(GPtrArray) names = store_list(store, STORE_RUNS, NULL);
	auto_fd int locks = lock_open(store);

	ptr_array_for_each(const char, name, names) {
		if (store_run_name_length(name) == strlen(name) &&
		    lock_is_claimed(locks, name) == alive)
			g_ptr_array_add(runs, g_strdup(name));
	}
	return runs;
}

bool recovery_is_due(const struct store *store)
{
	g_autoptr(GPtrArray) runs = recovery_list_runs(store, false);

	return runs->len;
}

/* False if it is worth another try. The generation stays, since the counts are the same. */
static bool seal(const struct store *store, const char *path)
{
	auto_ptr(catalog_entry) entry = NULL;
	g_autoptr(GError) error = NULL;

	if (!catalog_entry_from_file(path, &entry, NULL) || entry->part_count != 1 ||
	    entry->parts->sealed)
		return true;

	auto_ptr(counts) counts = counts_create(entry->build_id, "");

	if (!catalog_add(entry, counts, &error)) {
		if (!error_is(error, FAILURE_CHANGED))
			store_note_damage(store, path, error->message);
		return true;
	}
	g_array_index(counts->parts, struct part, 0).sealed = true;
	if (store_save(store, counts, NULL, &error))
		return true;
	tell_warning(store->listener, "%s", error->message);
	return false;
}

static bool seal_run(const struct store *store, const char *run_name)
{
	g_autoptr(GPtrArray) builds = store_list(store, STORE_COUNTS, NULL);
	bool done = true;

	ptr_array_for_each(const char, build_id, builds) {
		g_autoptr(GPtrArray) names = store_list(store, STORE_COUNTS, build_id);
		g_autofree char *last = NULL;

		/* Of each build, only the last part can be open. */
		for (unsigned int i = names->len; !last && i--;) {
			if (g_str_has_prefix(names->pdata[i], run_name) &&
			    g_str_has_suffix(names->pdata[i], COUNTS_SUFFIX))
				last = store_path(store, STORE_COUNTS, build_id, names->pdata[i]);
		}
		done &= !last || seal(store, last);
	}
	return done;
}

static bool remove_temporaries(const struct store *store, enum store_place place)
{
	g_autoptr(GPtrArray) builds = place >= STORE_COUNTS ? store_list(store, place, NULL) : NULL;
	bool done = true;

	for (unsigned int i = 0; i < (builds ? builds->len : 1); i++) {
		g_autofree char *directory =
			store_path(store, place, builds ? builds->pdata[i] : NULL, NULL);

		done &= temporary_remove_stale(directory);
	}
	return done;
}

void recovery_run(const struct store *store)
{
	g_autoptr(GPtrArray) runs = recovery_list_runs(store, false);
	bool is_tidy = true;

	for (enum store_place place = 0; runs->len && place < STORE_PLACES; place++)
		is_tidy &= remove_temporaries(store, place);
	ptr_array_for_each(const char, run_name, runs) {
		if (seal_run(store, run_name) && is_tidy)
			recovery_forget_run(store, run_name);
	}
}
