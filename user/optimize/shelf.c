#include "optimize/shelf.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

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
};

struct shelf {
	char *directory;
	GArray *items;
	bool is_unpacked;
};

struct shelf *shelf_create(const char *directory)
{
	auto_ptr(store) store = store_create(directory, NULL);

	return g_memdup2(&(struct shelf){ store_path(store, STORE_TOP, OPTIMIZE_DIRECTORY, "plain"),
					  array_create(struct item) },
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

bool shelf_add(struct shelf *shelf, const char *path, GError **error)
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
	array_for_each(struct item, item, shelf->items) {
		if (!was_replaced(item) || access(item->path, F_OK) < 0)
			continue;
		if (!copy_file(item->copy, item->aside[BUILD_PLAIN], error))
			return false;
		item->is_swapped = true;
	}
	return true;
}

bool shelf_show(struct shelf *shelf, enum which_build build, GError **error)
{
	if (!shelf->is_unpacked && build == BUILD_PLAIN && !unpack(shelf, error))
		return false;
	array_for_each(struct item, item, shelf->items) {
		if (!item->is_swapped || item->shown == build)
			continue;
		if (rename(item->path, item->aside[item->shown]) < 0 ||
		    rename(item->aside[build], item->path) < 0)
			return fail_with(error,
					 "cannot exchange the two builds of %s: %m. The timed "
					 "command must not build or clean.",
					 item->path);
		item->shown = build;
	}
	return true;
}

bool shelf_restore(struct shelf *shelf, GError **error)
{
	array_for_each(const struct item, item, shelf->items) {
		if (was_replaced(item) && !copy_file(item->copy, item->path, error))
			return false;
	}
	return true;
}
