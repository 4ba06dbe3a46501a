/* Putting a whole file in the place of another. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/*
 * Creates or replaces `path`, atomically and durably. The file keeps its permissions and owners. A
 * new one takes those of `model`, or follows the umask if that is NULL or missing. Returns 0 or
 * -errno.
 */
int replace_file(const char *path, const char *model, const void *bytes, size_t size);

/* Likewise with `size` bytes of the file `source`, and this mode. It makes the directory. */
int replace_with_copy(const char *path, int source, off_t size, mode_t mode);

/* A file that was synced is still lost in a power cut if the way to it was not. */
void sync_directory(const char *directory);

/* Explains the errno of a failed write, in words that read on from the file's name. */
#define fail_writing(error, error_number)                  \
	({                                                 \
		error_set_unwritable(error, error_number); \
		false;                                     \
	})
void error_set_unwritable(GError **error, int error_number);
