#include "input/operand.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/read.h"
#include "counts/file.h"
#include "perfdata/perfdata.h"

void operand_destroy(struct operand *operand)
{
	if (!operand)
		return;
	fd_close(&operand->fd);
	g_free(operand->path);
	profile_file_destroy(operand->file);
	g_free(operand);
}

static enum operand_kind recognize(const void *start, size_t size)
{
	if (size < PERFDATA_MAGIC_BYTES)
		return OPERAND_PROFILE;
	if (!memcmp(start, ELFMAG, SELFMAG))
		return OPERAND_BINARY;
	return !memcmp(start, COUNTS_SIGNATURE, strlen(COUNTS_SIGNATURE)) ||
			       perfdata_recognizes(start, size)
		       ? OPERAND_COUNTS
		       : OPERAND_PROFILE;
}

/* The readers of counts and binaries take a path, and only the first knows "-". */
static void reach_through_fd(struct operand *operand)
{
	g_free(operand->path);
	operand->path = g_strdup_printf("/proc/self/fd/%d", operand->fd);
}

/* A pipe can be read only once. */
static bool keep_copy(struct operand *operand, const GString *contents, GError **error)
{
	fd_close(&operand->fd);
	operand->fd = memfd_create("input", MFD_CLOEXEC);
	if (operand->fd < 0 ||
	    write(operand->fd, contents->str, contents->len) != (ssize_t)contents->len)
		return fail_with(error, "does not fit in memory; name its file");
	reach_through_fd(operand);
	return true;
}

static bool examine(struct operand *operand, GError **error)
{
	g_autoptr(GString) contents = g_string_new(NULL);
	g_autofree uint8_t *head = g_malloc(PERFDATA_HEAD_BYTES);
	struct stat status;

	if (fstat(operand->fd, &status) < 0)
		return fail_reading(error, errno);
	if (S_ISDIR(status.st_mode))
		return true;

	ssize_t length =
		S_ISREG(status.st_mode) ? pread(operand->fd, head, PERFDATA_HEAD_BYTES, 0) : 0;

	operand->kind = recognize(head, MAX(length, 0));
	if (operand->kind != OPERAND_PROFILE) {
		if (operand->kind == OPERAND_BINARY && !strcmp(operand->path, "-"))
			reach_through_fd(operand);
		return true;
	}
	if (!read_to_end(operand->fd,
			 S_ISREG(status.st_mode)
				 ? "a profile, and it is neither counts, a recording nor a binary; "
				   "name one of those"
				 : "a profile or a pipe; if it is a recording, name its file",
			 contents, error))
		return false;
	operand->kind = recognize(contents->str, contents->len);
	if (operand->kind != OPERAND_PROFILE)
		return keep_copy(operand, contents, error);

	g_autoptr(GBytes) bytes = g_bytes_new_static(contents->str, contents->len);

	return profile_file_parse(bytes, &operand->file, error);
}

bool operand_open(const char *typed, struct operand **result, GError **error)
{
	auto_ptr(operand) operand = g_new(struct operand, 1);

	*operand = (struct operand){ operand_name(typed), OPERAND_COUNTS, g_strdup(typed), -1 };
	if (!operand_open_fd(typed, &operand->fd, error) || !examine(operand, error))
		return fail_about(error, operand->name);
	*result = g_steal_pointer(&operand);
	return true;
}
