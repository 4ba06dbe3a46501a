#include "record/service/corrupt_files.h"

#include <sys/stat.h>

#include "base/json.h"
#include "base/log.h"

#define MOST_FILES 1000

json_t *corrupt_files_to_json(GHashTable *damaged)
{
	json_t *list = json_array();
	const char *path, *problem;
	GHashTableIter each;

	g_hash_table_iter_init(&each, damaged);
	while (json_array_size(list) < MOST_FILES &&
	       g_hash_table_iter_next(&each, (void **)&path, (void **)&problem))
		json_array_append_new(list,
				      json_pack("[o o]", json_bytes(path), json_text(problem)));
	return list;
}

void corrupt_files_take(GHashTable *known, json_t *reported)
{
	for (size_t i = 0; i < json_array_size(reported); i++) {
		const json_t *pair = json_array_get(reported, i);
		g_autofree char *path = json_bytes_value(json_array_get(pair, 0));
		struct stat status;

		if (!path || g_hash_table_size(known) >= MOST_FILES ||
		    g_hash_table_contains(known, path) || lstat(path, &status) < 0)
			continue;
		log_warning("%s is skipped: it %s", path,
			    json_string_value(json_array_get(pair, 1)) ?: "is damaged");
		g_hash_table_insert(known, g_steal_pointer(&path),
				    g_memdup2(&status.st_ctim, sizeof(status.st_ctim)));
	}
}

static gboolean has_changed(void *path, void *value, void *unused)
{
	const struct timespec *then = value;
	struct stat status;

	return lstat(path, &status) < 0 || status.st_ctim.tv_sec != then->tv_sec ||
	       status.st_ctim.tv_nsec != then->tv_nsec;
}

void corrupt_files_forget_mended(GHashTable *known)
{
	g_hash_table_foreach_remove(known, has_changed, NULL);
}
