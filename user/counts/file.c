#include "counts/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/replace.h"
#include "counts/problem.h"
#include "counts/sections.h"

int counts_encode(const struct counts *counts, GBytes **bytes, char **problem)
{
	g_autoptr(GByteArray) metadata = g_byte_array_new();
	g_autoptr(GByteArray) body = g_byte_array_new();
	const char *flaw = sections_encode(counts, metadata, body);

	if (flaw)
		return set_problem(problem, -EINVAL,
				   "cannot be written: %s; docs/formats.md lists what a .spgo file "
				   "can hold",
				   flaw);
	return file_header_wrap(metadata, body, bytes, problem);
}

int counts_unwritable(int error_number, char **problem)
{
	return set_problem(problem, -error_number, "cannot be written: %s; %s",
			   g_strerror(error_number),
			   error_number == ENOSPC || error_number == EDQUOT
				   ? "free some space there"
				   : "choose a directory that you may write to");
}

int counts_try_write_file(const struct counts *counts, const char *path, const char *model,
			  char **problem)
{
	g_autoptr(GBytes) bytes = NULL;
	struct stat status;

	/* The rename would replace a device such as /dev/null. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return set_problem(
			problem, -EINVAL,
			"cannot be written: it is not a regular file; choose another name");

	int result = counts_encode(counts, &bytes, problem);

	if (result < 0)
		return result;
	result = replace_file(path, model, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	return result < 0 ? counts_unwritable(-result, problem) : 0;
}

int counts_write_file(const struct counts *counts, const char *path)
{
	g_autofree char *problem = NULL;
	int result = counts_try_write_file(counts, path, NULL, &problem);

	return result < 0 ? log_error(result, "%s %s", path, problem) : 0;
}

int counts_unreadable(int error_number, char **problem)
{
	return set_problem(
		problem, -error_number, "cannot be read: %s; %s", g_strerror(error_number),
		error_number == EACCES ? "run as a user who may read it" : "check the path");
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

static int read_blocks(int fd, const struct file_header *header, enum extent extent, GBytes **bytes,
		       char **problem)
{
	size_t size =
		file_header_block_end(header, extent == EXTENT_WHOLE ? BLOCK_BODY : BLOCK_METADATA);
	/* One more byte shows whether a pipe goes on. */
	size_t capacity = size + (extent == EXTENT_WHOLE);
	g_autofree uint8_t *file = g_malloc(capacity);
	ssize_t length = read_fully(fd, file + sizeof(*header), capacity - sizeof(*header));

	if (length < 0)
		return counts_unreadable(errno, problem);
	if (sizeof(*header) + length != size)
		return file_header_check_size(header, sizeof(*header) + length, problem);
	memcpy(file, header, sizeof(*header));
	*bytes = g_bytes_new_take(g_steal_pointer(&file), size);
	return 0;
}

static int read_after(int fd, const void *head, size_t head_size, enum extent extent,
		      GBytes **bytes, char **problem)
{
	uint8_t start[sizeof(struct file_header)];
	struct file_header header;
	struct stat status;
	ssize_t length = read_fully(fd, mempcpy(start, head, head_size), sizeof(start) - head_size);

	if (length < 0 || fstat(fd, &status) < 0)
		return counts_unreadable(errno, problem);
	length += (ssize_t)head_size;

	int result = file_header_parse(start, length, &header, problem);

	if (result < 0)
		return result;
	if (extent == EXTENT_WHOLE || !S_ISREG(status.st_mode))
		return read_blocks(fd, &header, EXTENT_WHOLE, bytes, problem);
	result = file_header_check_size(&header, status.st_size - lseek(fd, 0, SEEK_CUR) + length,
					problem);
	return result < 0 ? result : read_blocks(fd, &header, extent, bytes, problem);
}

int counts_read_bytes(int fd, enum extent extent, GBytes **bytes, char **problem)
{
	return read_after(fd, "", 0, extent, bytes, problem);
}

int counts_read_rest(int fd, const void *head, size_t head_size, GBytes **bytes, char **problem)
{
	g_assert(head_size <= sizeof(struct file_header));
	return read_after(fd, head, head_size, EXTENT_WHOLE, bytes, problem);
}

int counts_decode(GBytes *bytes, enum extent extent, struct counts **counts, char **problem)
{
	g_autoptr(GBytes) metadata = NULL;
	g_autoptr(GBytes) body = NULL;
	struct file_header header;
	size_t size;
	const uint8_t *file = g_bytes_get_data(bytes, &size);
	int result = file_header_parse(file, size, &header, problem);

	if (!result &&
	    (extent == EXTENT_WHOLE || size < file_header_block_end(&header, BLOCK_METADATA)))
		result = file_header_check_size(&header, size, problem);
	if (!result)
		result = file_header_unwrap(&header, file, BLOCK_METADATA, &metadata, problem);
	if (!result && extent == EXTENT_WHOLE)
		result = file_header_unwrap(&header, file, BLOCK_BODY, &body, problem);
	if (result < 0)
		return result;

	auto_destroy(counts) struct counts *decoded = counts_create("", "");
	const char *flaw = sections_decode(metadata, body, decoded);

	if (flaw)
		return set_problem(problem, -EBADMSG, "is malformed: %s; record or merge it again",
				   flaw);
	*counts = g_steal_pointer(&decoded);
	return 0;
}

int counts_read_file(const char *path, struct counts **counts)
{
	g_autofree char *problem = NULL;
	g_autoptr(GBytes) bytes = NULL;
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	int result = fd < 0 ? counts_unreadable(errno, &problem)
			    : counts_read_bytes(fd, EXTENT_WHOLE, &bytes, &problem);

	if (!result)
		result = counts_decode(bytes, EXTENT_WHOLE, counts, &problem);
	return result < 0 ? log_error(result, "%s %s", path, problem) : 0;
}
