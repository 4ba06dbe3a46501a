#include "store/inventory.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/read.h"
#include "base/temporary.h"
#include "binary/debug_search.h"
#include "counts/validate.h"
#include "format/format.h"
#include "store/profiles.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

/* No less than du says, with or without --apparent-size. */
static uint64_t room_taken(const struct stat *status)
{
	return MAX(status->st_size, status->st_blocks * S_BLKSIZE);
}

static void stored_file_clear(void *file)
{
	g_free(((struct stored_file *)file)->path);
}

static int compare_paths(const void *left, const void *right)
{
	const struct stored_file *a = left, *b = right;

	return strcmp(a->path, b->path);
}

/* A copy has its binary's name. One that we may not read is the private one of another recorder. */
static bool is_copy(const char *path)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	char magic[SELFMAG];

	if (fd < 0)
		return errno == EACCES;
	return read_fully(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

static bool is_of_profile(const char *name)
{
	g_autofree char *profile =
		g_strndup(name, strlen(name) - (g_str_has_suffix(name, MANIFEST_SUFFIX)
							? strlen(MANIFEST_SUFFIX)
							: 0));

	return format_of_path(profile);
}

static bool is_our_file(enum store_place place, const char *build_id, const char *path,
			const char *name)
{
	static const char *const patterns[STORE_PLACES] = {
		[STORE_TOP] = "^status\\.json$",
		[STORE_STATUSES] = "^[0-9a-f]{32}\\.json$",
		[STORE_NAMES] = "",
		[STORE_RUNS] = "",
		[STORE_COUNTS] = "^([0-9a-f]{32}-[0-9]+|merged-[0-9a-f]{32})\\.spgo$",
		[STORE_CACHE] = "^(refresh\\.lock|(sealed|week-[0-9]+)\\.sum)$",
	};
	static GRegex *compiled[STORE_PLACES];

	if (g_str_has_prefix(name, TEMPORARY_PREFIX))
		return true;
	if (place >= STORE_COUNTS && !build_id)
		return false;
	if (!patterns[place])
		return place == STORE_COPIES ? is_copy(path) : is_of_profile(name);
	if (!compiled[place])
		compiled[place] =
			g_regex_new(patterns[place], G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
	return g_regex_match(compiled[place], name, 0, NULL);
}

GArray *inventory_list(const struct store *store, enum store_place place, const char *build_id,
		       uint64_t *bytes)
{
	g_autofree char *directory = store_path(store, place, build_id, NULL);
	GArray *files = array_create(struct stored_file);
	g_autoptr(DIR) listing = opendir(directory);
	int fd = listing ? dirfd(listing) : -1;
	struct stat status;

	g_array_set_clear_func(files, stored_file_clear);
	if (fd < 0 || fstat(fd, &status) < 0)
		return files;
	*bytes += room_taken(&status);
	for (const struct dirent *item; (item = readdir(listing));) {
		g_autofree char *path = g_build_filename(directory, item->d_name, NULL);

		if (fstatat(fd, item->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
		    !S_ISREG(status.st_mode) || !is_our_file(place, build_id, path, item->d_name))
			continue;

		struct stored_file file = {
			g_steal_pointer(&path),
			room_taken(&status),
			(int64_t)timespec_ns(status.st_mtim),
		};

		*bytes += file.bytes;
		g_array_append_val(files, file);
	}
	g_array_sort(files, compare_paths);
	return files;
}

uint64_t inventory_measure(const struct store *store, enum store_place place, const char *build_id)
{
	uint64_t bytes = 0;

	g_array_unref(inventory_list(store, place, build_id, &bytes));
	return bytes;
}

/* The name alone proves nothing: a user's profiles/20240131 or cache/db is in hex too. */
bool inventory_has_build(const struct store *store, const char *build_id)
{
	if (!build_id_is_valid(build_id))
		return false;

	g_autofree char *counts = store_path(store, STORE_COUNTS, build_id, NULL);
	g_autofree char *lock = store_path(store, STORE_CACHE, build_id, REFRESH_LOCK);
	g_autofree char *debug_name = debug_search_copy_name(build_id);
	g_autofree char *debug_copy = store_path(store, STORE_COPIES, debug_name, NULL);

	return !access(counts, F_OK) || !access(lock, F_OK) || !access(debug_copy, F_OK);
}

GPtrArray *inventory_builds(const struct store *store, enum store_place place)
{
	GPtrArray *ids = store_list(store, place, NULL);

	for (unsigned int i = ids->len; i--;) {
		g_autofree char *path = store_path(store, place, ids->pdata[i], NULL);
		struct stat status;

		if (!inventory_has_build(store, ids->pdata[i]) || lstat(path, &status) < 0 ||
		    !S_ISDIR(status.st_mode))
			g_ptr_array_remove_index_fast(ids, i);
	}
	return ids;
}

uint64_t inventory_remove(const struct store *store, enum store_place place, const char *build_id)
{
	g_autofree char *directory = store_path(store, place, build_id, NULL);
	uint64_t before = 0;

	if (g_file_test(directory, G_FILE_TEST_IS_SYMLINK))
		return 0;

	g_autoptr(GArray) files = inventory_list(store, place, build_id, &before);

	array_for_each(const struct stored_file, file, files)
		unlink(file->path);
	temporary_remove_directory(directory);

	uint64_t after = inventory_measure(store, place, build_id);

	return before - MIN(before, after);
}
