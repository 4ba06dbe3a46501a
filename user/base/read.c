#include "base/read.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"

#define MAX_WHOLE_BYTES (1U << 30)

/* A binary, its debug files, and the candidates for each, or a file for each summing thread. */
#define SPARE_DESCRIPTORS 12

void error_set_unreadable(GError **error, int error_number)
{
	const char *remedy = error_number == EACCES		   ? "run as a user who may read it"
			     : is_out_of_descriptors(error_number) ? "raise `ulimit -n`"
								   : "check the path";

	error_set(error, error_number == ENOENT ? FAILURE_MISSING : FAILURE_OTHER,
		  "cannot be read: %s; %s", g_strerror(error_number), remedy);
}

bool descriptors_check_spare(GError **error)
{
	int fds[SPARE_DESCRIPTORS];
	int error_number = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
		fds[i] = open("/", O_PATH | O_CLOEXEC);
		if (fds[i] < 0)
			error_number = errno;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
		fd_close(&fds[i]);
	return !is_out_of_descriptors(error_number) ||
	       fail_with(error, "cannot open %d more files: %s. Raise `ulimit -n`.",
			 SPARE_DESCRIPTORS, g_strerror(error_number));
}

bool operand_open_fd(const char *operand, int *fd, GError **error)
{
	auto_fd int opened = strcmp(operand, "-") ? open(operand, O_RDONLY | O_CLOEXEC | O_NOCTTY)
						  : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);

	if (opened < 0)
		return fail_reading(error, errno);
	if (isatty(opened))
		return fail_with(error, "is a terminal; pipe a file in, or name one");
	*fd = g_steal_fd(&opened);
	return true;
}

const char *operand_name(const char *operand)
{
	return strcmp(operand, "-") ? operand : "standard input";
}

int open_regular_file(const char *path)
{
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return -ENOENT;

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	return fd < 0 ? -errno : fd;
}

ssize_t read_fully(int fd, void *bytes, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t length = read(fd, (uint8_t *)bytes + done, size - done);

		if (length < 0 && errno != EINTR)
			return -1;
		if (!length)
			break;
		done += MAX(length, 0);
	}
	return (ssize_t)done;
}

/* A GString that grows by itself aborts when memory runs out. */
static bool make_room(GString *contents, size_t more, const char *remedy, GError **error)
{
	size_t needed = contents->len + more;

	if (needed > MAX_WHOLE_BYTES)
		return fail_with(error, "is larger than 1 GiB, the limit for %s", remedy);
	if (needed < contents->allocated_len)
		return true;

	size_t size = MAX(needed, contents->len + contents->len / 2) + 1;
	char *larger = g_try_realloc(contents->str, size);

	if (!larger)
		return fail_with(error, "is larger than the available memory, the limit for %s",
				 remedy);
	contents->str = larger;
	contents->allocated_len = size;
	return true;
}

bool read_to_end(int fd, const char *remedy, GString *contents, GError **error)
{
	char chunk[1 << 16];
	off_t position = lseek(fd, 0, SEEK_CUR);
	struct stat status;

	if (position >= 0 && !fstat(fd, &status) && status.st_size > position &&
	    !make_room(contents, status.st_size - position, remedy, error))
		return false;
	for (ssize_t length; (length = read_fully(fd, chunk, sizeof(chunk)));) {
		if (length < 0)
			return fail_reading(error, errno);
		if (!make_room(contents, length, remedy, error))
			return false;
		g_string_append_len(contents, chunk, length);
	}
	return true;
}

bool read_directory(const char *path, GPtrArray **names, GError **error)
{
	g_autoptr(GPtrArray) listed = owning_list_create();
	DIR *directory = opendir(path);

	if (!directory)
		return fail_reading(error, errno);
	for (struct dirent *item; errno = 0, item = readdir(directory);) {
		if (strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0)
			g_ptr_array_add(listed, g_strdup(item->d_name));
	}

	int error_number = errno;

	closedir(directory);
	if (error_number)
		return fail_reading(error, error_number);
	g_ptr_array_sort(listed, strings_compare);
	*names = g_steal_pointer(&listed);
	return true;
}

GString *read_untrusted_file(const char *path, size_t max_bytes)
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

GBytes *map_regular_file(const char *path)
{
	auto_fd int fd = open_regular_file(path);
	g_autoptr(GMappedFile) file = fd < 0 ? NULL : g_mapped_file_new_from_fd(fd, false, NULL);

	return file ? g_mapped_file_get_bytes(file) : NULL;
}
