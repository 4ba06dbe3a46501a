#include "store/store.h"

#include <stdlib.h>
#include <string.h>

#include "base/read.h"
#include "base/replace.h"
#include "base/temporary.h"
#include "counts/counts.h"

/* An input is DIR, DIR/counts, DIR/counts/BUILD-ID or a file in that. */
#define MAX_LEVELS_BELOW_ROOT 3

static const char *const place_names[] = {
	[STORE_TOP] = "",
	[STORE_STATUSES] = "status",
	[STORE_NAMES] = ".names",
	[STORE_RUNS] = ".runs",
	[STORE_COUNTS] = "counts",
	[STORE_PROFILES] = "profiles",
	[STORE_COPIES] = "binaries",
	[STORE_CACHE] = "cache",
};

struct store *store_create(const char *root, const struct listener *listener)
{
	struct store store = { g_strdup(root), listener, string_map_create(g_free) };

	return g_memdup2(&store, sizeof(store));
}

void store_destroy(struct store *store)
{
	if (!store)
		return;
	g_hash_table_unref(store->damaged);
	g_free(store->root);
	g_free(store);
}

static const char *prefix_of(const struct store *store)
{
	return strcmp(store->root, ".") ? store->root : "";
}

char *store_path(const struct store *store, enum store_place place, const char *first,
		 const char *second)
{
	if (place == STORE_TOP && !first)
		return g_strdup(store->root);
	return g_build_filename(prefix_of(store), place_names[place], first, second, NULL);
}

GPtrArray *store_list(const struct store *store, enum store_place place, const char *build_id)
{
	g_autofree char *directory = store_path(store, place, build_id, NULL);
	GPtrArray *names;

	return read_directory(directory, &names, NULL) ? names : g_ptr_array_new();
}

const char *store_relative(const struct store *store, const char *path)
{
	path += strlen(prefix_of(store));
	return path + strspn(path, "/");
}

bool store_has(const struct store *store, enum store_place place)
{
	g_autofree char *path = store_path(store, place, NULL, NULL);

	return g_file_test(path, G_FILE_TEST_IS_DIR);
}

enum store_kind store_recognize(const struct store *store)
{
	g_autofree char *status = store_path(store, STORE_TOP, LATEST_STATUS, NULL);
	bool has_status = g_file_test(status, G_FILE_TEST_EXISTS);

	if (!store_has(store, STORE_COUNTS))
		return has_status || store_has(store, STORE_STATUSES) ||
				       store_has(store, STORE_COPIES)
			       ? STORE_PARTIAL
			       : STORE_NONE;
	return has_status || store_has(store, STORE_CACHE) || store_has(store, STORE_PROFILES)
		       ? STORE_WHOLE
		       : STORE_PARTIAL;
}

bool store_is_without_counts(const struct store *store)
{
	g_autofree char *counts = store_path(store, STORE_COUNTS, NULL, NULL);
	g_autoptr(GDir) listing = g_dir_open(counts, 0, NULL);

	return listing ? !g_dir_read_name(listing) : !g_file_test(counts, G_FILE_TEST_EXISTS);
}

GPtrArray *store_find_around(const char *const *paths, size_t count)
{
	GPtrArray *stores = g_ptr_array_new_with_free_func(store_free);
	g_autoptr(GHashTable) examined = string_set_create();

	for (size_t i = 0; i < count; i++) {
		g_autofree char *path = strcmp(paths[i], "-") ? realpath(paths[i], NULL) : NULL;

		for (int level = 0; path && level <= MAX_LEVELS_BELOW_ROOT; level++) {
			auto_ptr(store) store = store_create(path, NULL);
			bool is_new = g_hash_table_add(examined, g_steal_pointer(&path));

			path = g_path_get_dirname(store->root);
			if (is_new && store_recognize(store))
				g_ptr_array_add(stores, g_steal_pointer(&store));
		}
	}
	return stores;
}

bool store_check_writable(const struct store *store, const char *shown, GError **error)
{
	static const enum store_place used[] = { STORE_TOP, STORE_COUNTS, STORE_PROFILES,
						 STORE_STATUSES };

	for (size_t i = 0; i < G_N_ELEMENTS(used); i++) {
		g_autofree char *path = store_path(store, used[i], NULL, NULL);

		if (access(path, W_OK | X_OK) < 0 && errno != ENOENT)
			return fail_with(
				error,
				"user %u cannot write to %s/%s: %m. Change its permissions, name "
				"another directory with -o, or name its owner with --user.",
				geteuid(), shown, place_names[used[i]]);
	}
	return true;
}

bool store_replace(const char *path, const char *model, const GString *contents, GError **error)
{
	g_autofree char *directory = g_path_get_dirname(path);
	auto_fd int hold = temporary_hold_directory(directory);

	if (hold < 0)
		return fail_as(error, FAILURE_UNWRITABLE,
			       "cannot create %s: %s. " STORE_SPACE_REMEDY, directory,
			       g_strerror(-hold));

	int result = replace_file(path, model, contents->str, contents->len);

	return !result ||
	       fail_as(error, FAILURE_UNWRITABLE, "cannot write %s: %s. " STORE_SPACE_REMEDY, path,
		       g_strerror(-result));
}

size_t store_run_name_length(const char *name)
{
	size_t digits = strspn(name, "0123456789abcdef");

	return digits == 2 * (size_t)RUN_ID_BYTES ? digits : 0;
}

void store_note_damage(const struct store *store, const char *path, const char *problem)
{
	g_hash_table_insert(store->damaged, g_strdup(path), g_strdup(problem));
}
