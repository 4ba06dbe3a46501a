#include "counts/file.h"

#include <string.h>
#include <sys/stat.h>

#include "base/read.h"
#include "base/replace.h"
#include "counts/sections.h"

bool counts_encode(const struct counts *counts, GBytes **bytes, GError **error)
{
	g_autoptr(GByteArray) metadata = g_byte_array_new();
	g_autoptr(GByteArray) body = g_byte_array_new();
	const char *flaw = sections_encode(counts, metadata, body);

	if (flaw)
		return fail_with(
			error,
			"cannot be written: %s; docs/formats.md lists what a .spgo file can hold",
			flaw);
	return file_header_wrap(metadata, body, bytes, error);
}

bool counts_write_file(const struct counts *counts, const char *path, const char *model,
		       GError **error)
{
	g_autoptr(GBytes) bytes = NULL;
	struct stat status;

	/* The rename would replace a device such as /dev/null. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return fail_with(
			error, "cannot be written: it is not a regular file; choose another name");
	if (!counts_encode(counts, &bytes, error))
		return false;

	int result =
		replace_file(path, model, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));

	return !result || fail_writing(error, -result);
}

static bool read_blocks(int fd, const struct file_header *header, enum extent extent,
			GBytes **bytes, GError **error)
{
	size_t size =
		file_header_block_end(header, extent == EXTENT_WHOLE ? BLOCK_BODY : BLOCK_METADATA);
	/* One more byte shows whether a pipe goes on. */
	size_t capacity = size + (extent == EXTENT_WHOLE);
	g_autofree uint8_t *file = g_malloc(capacity);
	ssize_t length = read_fully(fd, file + sizeof(*header), capacity - sizeof(*header));

	if (length < 0)
		return fail_reading(error, errno);
	if (sizeof(*header) + length != size)
		return file_header_check_size(header, sizeof(*header) + length, error);
	memcpy(file, header, sizeof(*header));
	*bytes = g_bytes_new_take(g_steal_pointer(&file), size);
	return true;
}

bool counts_read_rest(int fd, const void *head, size_t head_size, enum extent extent,
		      GBytes **bytes, GError **error)
{
	uint8_t start[sizeof(struct file_header)];
	struct file_header header;
	struct stat status;

	/* So long a head is not that of counts, and its start will show that. */
	head_size = MIN(head_size, sizeof(start));

	ssize_t length = read_fully(fd, mempcpy(start, head, head_size), sizeof(start) - head_size);

	if (length < 0 || fstat(fd, &status) < 0)
		return fail_reading(error, errno);
	length += (ssize_t)head_size;
	if (!file_header_parse(start, length, &header, error))
		return false;
	if (extent == EXTENT_WHOLE || !S_ISREG(status.st_mode))
		return read_blocks(fd, &header, EXTENT_WHOLE, bytes, error);
	return file_header_check_size(&header, status.st_size - lseek(fd, 0, SEEK_CUR) + length,
				      error) &&
	       read_blocks(fd, &header, extent, bytes, error);
}

bool counts_read_bytes(int fd, enum extent extent, GBytes **bytes, GError **error)
{
	return counts_read_rest(fd, "", 0, extent, bytes, error);
}

bool counts_decode(GBytes *bytes, enum extent extent, struct counts **counts, GError **error)
{
	g_autoptr(GBytes) metadata = NULL;
	g_autoptr(GBytes) body = NULL;
	struct file_header header;
	size_t size;
	const uint8_t *file = g_bytes_get_data(bytes, &size);
	bool is_whole = extent == EXTENT_WHOLE;

	if (!file_header_parse(file, size, &header, error) ||
	    ((is_whole || size < file_header_block_end(&header, BLOCK_METADATA)) &&
	     !file_header_check_size(&header, size, error)) ||
	    !file_header_unwrap(&header, file, BLOCK_METADATA, &metadata, error) ||
	    (is_whole && !file_header_unwrap(&header, file, BLOCK_BODY, &body, error)))
		return false;

	auto_ptr(counts) decoded = counts_create("", "");
	const char *flaw = sections_decode(metadata, body, decoded);

	if (flaw)
		return fail_with(error, "is malformed: %s; record or merge it again", flaw);
	*counts = g_steal_pointer(&decoded);
	return true;
}
