#include "optimize/shelf.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "base/output_file.h"
#include "base/read.h"
#include "base/replace.h"
#include "store/store.h"

struct item {
	char *path;
	char *copy;
	struct stat status; /* of the plain file */
	char *aside[2];	 /* beside `path`, where each build's file waits while the other is shown */
	bool is_swapped; /* there are two files, and `shown` is at `path` */
	enum which_build shown;
	ino_t inodes[2];
};

struct shelf {
	char *directory;
	GArray *items;
	GHashTable *links; /* from the path of a symbolic link to its text */
	bool is_unpacked;
	int openings; /* an inotify on the plain files that are swapped in; or -1 */
};

struct shelf *shelf_create(const char *directory)
{
	auto_ptr(store) store = store_create(directory, NULL);

	return g_memdup2(&(struct shelf){ store_path(store, STORE_TOP, OPTIMIZE_DIRECTORY, "plain"),
					  array_create(struct item), string_map_create(g_free),
					  .openings = -1 },
			 sizeof(struct shelf));
}

void shelf_destroy(struct shelf *shelf)
{
	g_autoptr(GPtrArray) names = NULL;

	if (!shelf)
		return;
	array_for_each(struct item, item, shelf->items) {
		if (item->is_swapped)
			unlink(item->aside[!item->shown]);
		g_free(item->path);
		g_free(item->copy);
		g_free(item->aside[BUILD_PLAIN]);
		g_free(item->aside[BUILD_OPTIMIZED]);
	}
	/* Also those of a run that was killed. */
	if (read_directory(shelf->directory, &names, NULL)) {
		ptr_array_for_each(const char, name, names) {
			g_autofree char *path = g_build_filename(shelf->directory, name, NULL);

			unlink(path);
		}
	}
	rmdir(shelf->directory);
	g_array_unref(shelf->items);
	g_hash_table_unref(shelf->links);
	fd_close(&shelf->openings);
	g_free(shelf->directory);
	g_free(shelf);
}

static bool copy_file(const char *from, const char *to, GError **error)
{
	auto_fd int fd = open_regular_file(from);
	struct stat status;
	int result = fd < 0		      ? fd
		     : fstat(fd, &status) < 0 ? -errno
					      : replace_with_copy(to, fd, status.st_size,
								  status.st_mode & ACCESSPERMS);

	return !result || fail_with(error, "cannot copy %s to %s: %s. Check the free space there.",
				    from, to, g_strerror(-result));
}

static bool add_file(struct shelf *shelf, const char *path, GError **error)
{
	g_autofree char *directory = g_path_get_dirname(path);

	array_for_each(const struct item, item, shelf->items) {
		if (!strcmp(item->path, path))
			return true;
	}

	struct item item = {
		g_strdup(path), g_strdup_printf("%s/%u", shelf->directory, shelf->items->len),
		.aside = { g_strconcat(directory, "/.spgo-plain-", basename(path), NULL),
			   g_strconcat(directory, "/.spgo-optimized-", basename(path), NULL) },
		.shown = BUILD_OPTIMIZED
	};

	stat(path, &item.status);
	g_array_append_val(shelf->items, item);
	return copy_file(path, item.copy, error);
}

static bool add_links(struct shelf *shelf, const char *path, const char *directory, GError **error)
{
	g_autoptr(GPtrArray) names = NULL;

	if (!read_directory(directory, &names, NULL))
		return true;
	ptr_array_for_each(const char, name, names) {
		g_autofree char *other = g_build_filename(directory, name, NULL);
		char *text;

		if (!output_is_same_file(other, path))
			continue;
		if ((text = g_file_read_link(other, NULL)))
			g_hash_table_insert(shelf->links, g_steal_pointer(&other), text);
		else if (!add_file(shelf, other, error))
			return false;
	}
	return true;
}

bool shelf_add(struct shelf *shelf, const char *path, GError **error)
{
	g_autofree char *directory = g_path_get_dirname(path),
			*parent = g_path_get_dirname(directory);

	return add_links(shelf, path, directory, error) && add_links(shelf, path, parent, error);
}

static ino_t inode_of(const char *path)
{
	struct stat status;

	return stat(path, &status) < 0 ? 0 : status.st_ino;
}

/* We may have back-dated it, so its time tells only if that is later. */
static bool was_replaced(const struct item *item)
{
	struct stat now;

	return stat(item->path, &now) < 0 || now.st_ino != item->status.st_ino ||
	       (COMPARE(now.st_mtim.tv_sec, item->status.st_mtim.tv_sec)
			?: COMPARE(now.st_mtim.tv_nsec, item->status.st_mtim.tv_nsec)) > 0;
}

static bool unpack(struct shelf *shelf, GError **error)
{
	shelf->is_unpacked = true;
	shelf->openings = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	array_for_each(struct item, item, shelf->items) {
		if (!was_replaced(item) || access(item->path, F_OK) < 0)
			continue;
		if (!copy_file(item->copy, item->aside[BUILD_PLAIN], error))
			return false;
		item->is_swapped = true;
		item->inodes[BUILD_PLAIN] = inode_of(item->aside[BUILD_PLAIN]);
		item->inodes[BUILD_OPTIMIZED] = inode_of(item->path);
		if (inotify_add_watch(shelf->openings, item->aside[BUILD_PLAIN], IN_OPEN) < 0)
			fd_close(&shelf->openings);
	}
	return true;
}

bool shelf_show(struct shelf *shelf, enum which_build build, GError **error)
{
	const char *harmed = NULL;

	if (!shelf->is_unpacked && build == BUILD_PLAIN && !unpack(shelf, error))
		return false;
	array_for_each(struct item, item, shelf->items) {
		if (!item->is_swapped || item->shown == build)
			continue;
		bool is_intact = inode_of(item->path) == item->inodes[item->shown];

		if (is_intact)
			rename(item->path, item->aside[item->shown]);
		if (rename(item->aside[build], item->path) < 0 || !is_intact)
			harmed = item->path;
		item->shown = build;
	}
	return !harmed ||
	       fail_with(
		       error,
		       "the timed command has replaced or removed %s. It must not build or clean.",
		       harmed);
}

bool shelf_check_used(struct shelf *shelf, GError **error)
{
	struct pollfd openings = { shelf->openings, POLLIN };

	return shelf->openings < 0 || poll(&openings, 1, 0) ||
	       fail_with(error, "the timed command runs nothing that was rebuilt, so both builds "
				"would take the same time. Give --time the program's path where "
				"the compiler wrote it, and not that of a copy.");
}

static void restore_link(void *path, void *text, void *error_number)
{
	if (symlink(text, path) < 0 && errno != EEXIST)
		*(int *)error_number = errno;
}

bool shelf_restore(struct shelf *shelf, GError **error)
{
	int error_number = 0;

	array_for_each(const struct item, item, shelf->items) {
		if (was_replaced(item) && !copy_file(item->copy, item->path, error))
			return false;
	}
	g_hash_table_foreach(shelf->links, restore_link, &error_number);
	return !error_number ||
	       fail_with(error, "cannot make a link to it: %s.", g_strerror(error_number));
}
