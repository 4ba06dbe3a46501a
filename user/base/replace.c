/* g_file_set_contents() would give each new version the default mode, owner and group. */
#include "base/replace.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>

#include "base/cleanup.h"
#include "base/permissions.h"
#include "base/temporary.h"

static int write_fully(int fd, const char *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes + done, size - done));

		if (written < 0)
			return -errno;
		done += written;
	}
	return 0;
}

static const char *if_regular(const char *path)
{
	return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? path : NULL;
}

int replace_file(const char *path, const char *model, const void *bytes, size_t size)
{
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *temporary = g_build_filename(directory, TEMPORARY_TEMPLATE, NULL);
	const char *like = if_regular(path) ?: if_regular(model);
	/* Whoever opened it before it had its permissions could read it afterwards. */
	auto_fd int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, like ? 0600 : 0666);

	if (fd < 0)
		return -errno;

	int error = write_fully(fd, bytes, size) ?: like ? permissions_copy(like, fd) : 0;

	if (!error && (fsync(fd) < 0 || rename(temporary, path) < 0))
		error = -errno;
	if (error) {
		unlink(temporary);
		return error;
	}
	sync_directory(directory);
	return 0;
}

int replace_with_copy(const char *path, int source, off_t size, mode_t mode)
{
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *temporary = g_build_filename(directory, TEMPORARY_TEMPLATE, NULL);

	temporary_remove_stale(directory);

	auto_fd int hold = temporary_hold_directory(directory);

	if (hold < 0)
		return hold;

	auto_fd int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, (int)mode);
	off_t copied = 0;

	if (fd < 0)
		return -errno;
	errno = ENODATA;
	while (copied < size && sendfile(fd, source, &copied, size - copied) > 0)
		;
	if (copied == size && !fsync(fd) && !rename(temporary, path))
		return 0;

	int error = -errno;

	unlink(temporary);
	return error;
}

void sync_directory(const char *directory)
{
	auto_fd int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		fsync(fd);
}

void error_set_unwritable(GError **error, int error_number)
{
	error_set(error, FAILURE_UNWRITABLE, "cannot be written: %s; %s", g_strerror(error_number),
		  error_number == ENOSPC || error_number == EDQUOT
			  ? "free some space there"
			  : "choose a directory that you may write to");
}
