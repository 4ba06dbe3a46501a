#include "record/service/corrupt_files.h"

#include <sys/stat.h>

#include "base/log.h"
#include "base/text.h"
#include "store/store.h"

#define MOST_FILES 1000

json_t *corrupt_files_to_json(GHashTable *damaged)
{
	json_t *object = json_object();
	const char *path, *problem;
	GHashTableIter each;

	g_hash_table_iter_init(&each, damaged);
	while (json_object_size(object) < MOST_FILES &&
	       g_hash_table_iter_next(&each, (void **)&path, (void **)&problem)) {
		/* JSON holds only UTF-8. */
		g_autofree char *escaped =
			g_strescape(g_str_has_prefix(path, "./") ? path + 2 : path, NULL);
		g_autofree char *text = text_printable(problem);

		json_object_set_new(object, escaped, json_string(text));
	}
	return object;
}

GHashTable *corrupt_files_known_create(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void corrupt_files_take(GHashTable *known, json_t *reported)
{
	for (void *each = json_object_iter(reported); each;
	     each = json_object_iter_next(reported, each)) {
		g_autofree char *path = g_strcompress(json_object_iter_key(each));
		struct stat status;

		if (g_hash_table_size(known) >= MOST_FILES || g_hash_table_contains(known, path) ||
		    lstat(path, &status) < 0)
			continue;
		store_warn_of_damage(path, json_string_value(json_object_iter_value(each))
						   ?: "is damaged");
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
