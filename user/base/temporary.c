#include "base/temporary.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/cleanup.h"

#define LOCK_ATTEMPTS 100
#define LOCK_PAUSE_US 1000
#define CREATE_ATTEMPTS 3
#define OPEN_DIRECTORIES 8

static int open_directory(const char *directory)
{
	return open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Anyone who can read the directory can lock it, so a writer must not wait for long. */
static void lock_for_writing(int fd)
{
	for (int i = 0; i < LOCK_ATTEMPTS; i++) {
		if (flock(fd, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			return;
		g_usleep(LOCK_PAUSE_US);
	}
}

int temporary_hold_directory(const char *directory)
{
	/* It can be removed between its creation and the lock. */
	for (int i = 0; i < CREATE_ATTEMPTS; i++) {
		auto_fd int fd =
			g_mkdir_with_parents(directory, 0777) < 0 ? -1 : open_directory(directory);
		struct stat status;

		if (fd < 0 && errno != ENOENT)
			return -errno;
		if (fd < 0)
			continue;
		lock_for_writing(fd);
		if (fstat(fd, &status) < 0 || status.st_nlink)
			return g_steal_fd(&fd);
	}
	return -ENOENT;
}

bool temporary_remove_stale(const char *directory)
{
	g_autoptr(GPtrArray) names = owning_list_create();
	g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
	auto_fd int fd = open_directory(directory);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		if (g_str_has_prefix(name, TEMPORARY_PREFIX))
			g_ptr_array_add(names, g_strdup(name));
	}
	/* If nobody holds it after the listing, whatever was listed and remains has no writer. */
	if (!names->len || fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0)
		return !names->len;
	flock(fd, LOCK_UN);
	for (unsigned int i = 0; i < names->len; i++)
		unlinkat(fd, names->pdata[i], 0);
	return true;
}

void temporary_remove_directory(const char *directory)
{
	auto_fd int fd = open_directory(directory);

	if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB))
		rmdir(directory);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

void temporary_remove_tree(const char *directory)
{
	nftw(directory, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}

int temporary_hold_private(const char *directory)
{
	/* Its last holder may be removing it, which takes a while. */
	for (;;) {
		if (mkdir(directory, S_IRWXU) < 0 && errno != EEXIST)
			return -errno;

		auto_fd int fd = open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		struct stat status;

		if (fd < 0 && errno == ENOENT)
			continue;
		if (fd < 0 || fstat(fd, &status) < 0)
			return -errno;
		if (status.st_uid != geteuid())
			return -EPERM;
		if (fchmod(fd, S_IRWXU) < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_SH)) < 0 ||
		    fstat(fd, &status) < 0)
			return -errno;
		if (status.st_nlink)
			return g_steal_fd(&fd);
	}
}

void temporary_release_private(const char *directory, int *hold)
{
	if (*hold >= 0 && !flock(*hold, LOCK_EX | LOCK_NB))
		temporary_remove_tree(directory);
	fd_close(hold);
}
