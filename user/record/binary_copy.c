#include "record/binary_copy.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/log.h"

#define MAX_TOTAL_BYTES (2LL << 30)

char *binary_copy_path(const char *build_id, const char *binary_path)
{
	g_autofree char *name = g_path_get_basename(binary_path);

	return g_build_filename("binaries", build_id, name, NULL);
}

static off_t bytes_in_copies(void)
{
	glob_t copies = { 0 };
	off_t total = 0;

	glob("binaries/*/*", GLOB_NOSORT, NULL, &copies);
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
static bool user_could_read(const struct binary *binary, const struct stat *status)
{
	g_autofree char *directory = g_path_get_dirname(binary->path);
	g_autofree char *inside = g_build_filename(directory, ".", NULL);
	struct stat found;

	if (!geteuid() || status->st_uid == geteuid())
		return true;
	if (faccessat(binary->fd, "", R_OK, AT_EMPTY_PATH) < 0)
		return false;
	/* Of a deleted file, only the way to its directory is left to try. */
	return !stat(status->st_nlink ? binary->path : inside, &found) &&
	       found.st_dev == status->st_dev &&
	       (!status->st_nlink || found.st_ino == status->st_ino);
}

static bool is_wanted(const struct binary *binary, struct stat *status)
{
	g_autofree char *path = binary_copy_path(binary->build_id, binary->path);
	struct stat existing;

	/* A stripped file has the build id of the one with debug info, which is the one to keep. */
	return !fstat(binary->fd, status) &&
	       (lstat(path, &existing) < 0 || existing.st_size < status->st_size);
}

bool binary_copy_exceeds_cap(const struct binary *binary)
{
	struct stat status;

	return is_wanted(binary, &status) && bytes_in_copies() + status.st_size > MAX_TOTAL_BYTES;
}

void binary_copy_keep(const struct binary *binary)
{
	g_autofree char *path = binary_copy_path(binary->build_id, binary->path);
	struct stat status;

	if (!is_wanted(binary, &status) || !user_could_read(binary, &status) ||
	    binary_copy_exceeds_cap(binary))
		return;

	int error = copy(binary->fd, &status, path);

	if (error)
		log_warning("cannot keep a copy of %s: %s. Keep the file yourself, for `export "
			    "--binary`.",
			    binary->path, g_strerror(-error));
}
