#include "store/inventory.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/temporary.h"
#include "binary/debug_search.h"
#include "counts/file.h"
#include "counts/validate.h"
#include "format/recognize.h"
#include "store/copies.h"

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

/* Matches the paths that the recorder and `merge` give to files, but for copies and temporaries. */
static const GRegex *own_paths(void)
{
	static GRegex *regex;

	if (!regex)
		regex = g_regex_new("^(\\./status\\.json$|status/[0-9a-f]{32}\\.json$"
				    "|counts/\\w+/([0-9a-f]{32}-[0-9]+|merged-[0-9a-f]{32})\\.spgo$"
				    "|cache/\\w+/(refresh\\.lock|(sealed|week-[0-9]+)\\.sum)$"
				    "|profiles/\\w+/.*" PROFILE_ENDING "|\\.names/|\\.runs/)",
				    G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
	return regex;
}

/* A copy has its binary's name. One that we may not read is the private one of another recorder. */
static bool is_copy(const char *path)
{
	if (!g_str_has_prefix(path, BINARY_COPIES "/") ||
	    !strchr(path + sizeof(BINARY_COPIES), '/'))
		return false;

	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	char magic[SELFMAG];

	if (fd < 0)
		return errno == EACCES;
	return read_fully(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

static bool is_our_file(const char *path, const char *name)
{
	return g_str_has_prefix(name, TEMPORARY_PREFIX) ||
	       g_regex_match(own_paths(), path, 0, NULL) || is_copy(path);
}

GArray *inventory_list(const char *directory, uint64_t *bytes)
{
	GArray *files = g_array_new(false, false, sizeof(struct stored_file));
	g_autoptr(DIR) listing = opendir(directory);
	int fd = listing ? dirfd(listing) : -1;
	struct stat status;

	g_array_set_clear_func(files, stored_file_clear);
	if (fd < 0 || fstat(fd, &status) < 0)
		return files;
	*bytes += room_taken(&status);
	for (const struct dirent *item; (item = readdir(listing));) {
		g_autofree char *path = g_strconcat(directory, "/", item->d_name, NULL);

		if (fstatat(fd, item->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
		    !S_ISREG(status.st_mode) || !is_our_file(path, item->d_name))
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

/* The name alone proves nothing: a user's profiles/20240131 or cache/db is in hex too. */
bool inventory_has_build(const char *id)
{
	if (!build_id_is_valid(id))
		return false;

	g_autofree char *counts = g_build_filename("counts", id, NULL);
	g_autofree char *lock = g_build_filename("cache", id, REFRESH_LOCK, NULL);
	g_autofree char *debug_name = debug_search_copy_name(id);
	g_autofree char *debug_copy = g_build_filename(BINARY_COPIES, debug_name, NULL);

	return !access(counts, F_OK) || !access(lock, F_OK) || !access(debug_copy, F_OK);
}

GPtrArray *inventory_builds(const char *parent)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(DIR) listing = opendir(parent);
	int fd = listing ? dirfd(listing) : -1;
	struct stat status;

	for (const struct dirent *item; fd >= 0 && (item = readdir(listing));) {
		if (inventory_has_build(item->d_name) &&
		    !fstatat(fd, item->d_name, &status, AT_SYMLINK_NOFOLLOW) &&
		    S_ISDIR(status.st_mode))
			g_ptr_array_add(names, g_strdup(item->d_name));
	}
	return names;
}

uint64_t inventory_remove(const char *directory)
{
	uint64_t before = 0, after = 0;

	if (g_file_test(directory, G_FILE_TEST_IS_SYMLINK))
		return 0;

	g_autoptr(GArray) files = inventory_list(directory, &before);

	array_for_each(const struct stored_file, file, files)
		unlink(file->path);
	temporary_remove_directory(directory);
	g_array_unref(inventory_list(directory, &after));
	return before - MIN(before, after);
}
