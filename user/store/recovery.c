#include "store/recovery.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "base/temporary.h"
#include "store/catalog.h"
#include "store/lock.h"
#include "store/profiles.h"
#include "store/store.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(glob_t, globfree)

bool recovery_note_run(const char *run_name)
{
	g_autofree char *path = g_build_filename(RUNS_DIRECTORY, run_name, NULL);

	mkdir(RUNS_DIRECTORY, 0777);

	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);

	return fd >= 0;
}

void recovery_forget_run(const char *run_name)
{
	g_autofree char *path = g_build_filename(RUNS_DIRECTORY, run_name, NULL);

	unlink(path);
}

static GPtrArray *dead_runs(void)
{
	GPtrArray *runs = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) listing = g_dir_open(RUNS_DIRECTORY, 0, NULL);
	auto_fd int locks = lock_open();

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		if (store_run_name_length(name) == strlen(name) && !lock_is_claimed(locks, name))
			g_ptr_array_add(runs, g_strdup(name));
	}
	return runs;
}

bool recovery_is_due(void)
{
	g_autoptr(GPtrArray) runs = dead_runs();

	return runs->len;
}

/* False if it is worth another try. The generation stays, since the counts are the same. */
static bool seal(const char *path, GHashTable *damaged)
{
	g_autoptr(GPtrArray) owner = catalog_create();
	g_autofree char *problem = NULL;
	struct catalog_entry *entry;

	if (catalog_entry_from_file(path, &entry, &problem) < 0)
		return true;
	g_ptr_array_add(owner, entry);
	if (entry->part_count != 1 || entry->parts->sealed)
		return true;

	auto_destroy(counts) struct counts *counts = counts_create(entry->build_id, "");
	int error = catalog_add(entry, counts, &problem);

	if (error && error != -ESTALE)
		g_hash_table_insert(damaged, g_strdup(path), g_steal_pointer(&problem));
	if (error)
		return true;
	g_array_index(counts->parts, struct part, 0).sealed = true;
	return !store_save(".", counts);
}

static bool seal_run(const char *run_name, GHashTable *damaged)
{
	g_autofree char *pattern = g_strdup_printf("counts/*/%s-*" COUNTS_SUFFIX, run_name);
	g_auto(glob_t) files = { 0 };
	bool done = true;

	glob(pattern, 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *path = files.gl_pathv[i], *next = files.gl_pathv[i + 1];

		/* Of each build, only the last part can be open. */
		if (!next || strncmp(path, next, strrchr(path, '-') - path) != 0)
			done &= seal(path, damaged);
	}
	return done;
}

static bool remove_temporaries(void)
{
	static const char *const places[] = {
		".", "status", NAMES_DIRECTORY, "profiles/*", "binaries/*", "counts/*", "cache/*",
	};
	bool done = true;

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		g_auto(glob_t) found = { 0 };

		glob(places[i], GLOB_NOSORT, NULL, &found);
		for (size_t j = 0; j < found.gl_pathc; j++)
			done &= temporary_remove_stale(found.gl_pathv[j]);
	}
	return done;
}

void recovery_run(GHashTable *damaged)
{
	g_autoptr(GPtrArray) runs = dead_runs();
	bool is_tidy = !runs->len || remove_temporaries();

	for (unsigned int i = 0; i < runs->len; i++) {
		if (seal_run(runs->pdata[i], damaged) && is_tidy)
			recovery_forget_run(runs->pdata[i]);
	}
}
