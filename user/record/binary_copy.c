#include "record/binary_copy.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/log.h"
#include "binary/debug_link.h"
#include "binary/debug_search.h"

#define MAX_TOTAL_BYTES (2LL << 30)

char *binary_copy_path(const char *build_id, const char *binary_path)
{
	g_autofree char *name = g_path_get_basename(binary_path);

	return g_build_filename(BINARY_COPIES, build_id, name, NULL);
}

static off_t bytes_in_copies(void)
{
	glob_t copies = { 0 };
	off_t total = 0;

	glob(BINARY_COPIES "/*/*", GLOB_NOSORT, NULL, &copies);
	for (size_t i = 0; i < copies.gl_pathc; i++) {
		struct stat status;

		if (!lstat(copies.gl_pathv[i], &status))
			total += status.st_size;
	}
	globfree(&copies);
	return total;
}

static int copy(int source, const struct stat *status, const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *temporary = g_build_filename(directory, ".copy-XXXXXX", NULL);

	g_mkdir_with_parents(directory, 0777);

	/* No more readable than the original, and never executable. */
	auto_fd int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC,
					status->st_mode & S_IROTH ? 0666 : 0600);
	off_t copied = 0;

	if (fd < 0)
		return -errno;
	errno = ENODATA;
	while (copied < status->st_size &&
	       sendfile(fd, source, &copied, status->st_size - copied) > 0)
		;
	if (copied == status->st_size && !fsync(fd) && !rename(temporary, path))
		return 0;

	int error = -errno;

	unlink(temporary);
	return error;
}

/* The broker opened the file, so having its descriptor proves nothing. */
static bool user_could_read(int fd, const char *path, const struct stat *status)
{
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *inside = g_build_filename(directory, ".", NULL);
	struct stat found;

	if (!geteuid() || status->st_uid == geteuid())
		return true;
	if (faccessat(fd, "", R_OK, AT_EMPTY_PATH) < 0)
		return false;
	/* Of a deleted file, only the way to its directory is left to try. */
	return !stat(status->st_nlink ? path : inside, &found) && found.st_dev == status->st_dev &&
	       (!status->st_nlink || found.st_ino == status->st_ino);
}

static bool is_wanted(int fd, const char *copy_path, struct stat *status)
{
	struct stat existing;

	/* A stripped file has the build id of the one with debug info, which is the one to keep. */
	return !fstat(fd, status) &&
	       (lstat(copy_path, &existing) < 0 || existing.st_size < status->st_size);
}

static bool exceeds_cap(const struct stat *status)
{
	return bytes_in_copies() + status->st_size > MAX_TOTAL_BYTES;
}

bool binary_copy_exceeds_cap(const struct binary *binary)
{
	g_autofree char *path = binary_copy_path(binary->build_id, binary->path);
	struct stat status;

	return is_wanted(binary->fd, path, &status) && exceeds_cap(&status);
}

static void keep(int fd, const char *original, const char *path)
{
	struct stat status;

	if (!is_wanted(fd, path, &status) || !user_could_read(fd, original, &status) ||
	    exceeds_cap(&status))
		return;

	int error = copy(fd, &status, path);

	if (error)
		log_warning("cannot keep a copy of %s: %s. Keep the file yourself, for `export`.",
			    original, g_strerror(-error));
}

static void keep_debug_file(const struct debug_file *file, const char *id)
{
	if (file->fd < 0 || !id)
		return;

	g_autofree char *name = debug_search_copy_name(id);
	g_autofree char *path = g_build_filename(BINARY_COPIES, name, NULL);

	keep(file->fd, file->path, path);
}

void binary_copy_keep(const struct binary *binary)
{
	g_autofree char *path = binary_copy_path(binary->build_id, binary->path);
	auto_destroy(debug_links) struct debug_links *links =
		debug_links_read(binary_dwarf_fd(binary));

	keep(binary->fd, binary->path, path);
	keep_debug_file(&binary->debug, binary->build_id);
	keep_debug_file(&binary->supplement, links->supplement_id);
}
