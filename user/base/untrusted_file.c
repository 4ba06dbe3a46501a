#include "base/untrusted_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "counts/file.h"

GString *untrusted_file_read(const char *path, size_t max_bytes)
{
	/* Even opening a device can have effects, which O_PATH does not have. */
	auto_fd int handle = open(path, O_PATH | O_CLOEXEC);
	struct stat status;

	if (handle < 0 || fstat(handle, &status) < 0)
		return NULL;
	if (!S_ISREG(status.st_mode) || (size_t)status.st_size > max_bytes) {
		errno = S_ISREG(status.st_mode) ? EFBIG : EINVAL;
		return NULL;
	}

	g_autofree char *same_file = g_strdup_printf("/proc/self/fd/%d", handle);
	auto_fd int fd = open(same_file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return NULL;

	/* No more than the stated size, which is 0 for the files in /proc that block. */
	g_autoptr(GString) text = g_string_sized_new(status.st_size);
	ssize_t length = read_fully(fd, text->str, status.st_size);

	return length < 0 ? NULL : g_string_set_size(g_steal_pointer(&text), length);
}
