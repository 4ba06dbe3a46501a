/* Reading files and pipes. Failures read on from the file's name. */
#pragma once

#include <errno.h>
#include <sys/types.h>

#include "base/error.h"

/* The remedy for a file that was harmed on its way. */
#define REMEDY_COPY_AGAIN "copy it again from its source, or delete it"

/* Explains the errno of a failed call. A file that is not there is FAILURE_MISSING. */
#define fail_reading(error, error_number)                  \
	({                                                 \
		error_set_unreadable(error, error_number); \
		false;                                     \
	})
void error_set_unreadable(GError **error, int error_number);

static inline bool is_out_of_descriptors(int error_number)
{
	return error_number == EMFILE || error_number == ENFILE;
}

/*
 * Call it before a search, which passes over whatever it cannot open, and so would take a lack of
 * descriptors for a missing file. Its message is a whole sentence.
 */
bool descriptors_check_spare(GError **error);

/* Opens what the user named, where "-" is standard input. It must not be a terminal. */
bool operand_open_fd(const char *operand, int *fd, GError **error);

/* What to call it in a message. */
const char *operand_name(const char *operand);

/* A descriptor or -errno. Opening a device or a pipe could act or block, so those are missing. */
int open_regular_file(const char *path);

/* The contents of such a file, without reading them; or NULL. */
GBytes *map_regular_file(const char *path);

/* Gives less than `size` only at the end of the input, and -1 with errno if it fails. */
ssize_t read_fully(int fd, void *bytes, size_t size);

/*
 * Appends the rest of the input. Past 1 GiB, or what memory allows, it fails with "the limit for "
 * and `remedy`.
 */
bool read_to_end(int fd, const char *remedy, GString *contents, GError **error);

/* The names in a directory, in order, without "." and "..". */
bool read_directory(const char *path, GPtrArray **names, GError **error);

/*
 * Reads a file whose path comes from a binary or a copied directory, and so may name anything.
 * NULL, with errno, if it cannot be read, is no regular file (EINVAL) or is too large (EFBIG).
 */
GString *read_untrusted_file(const char *path, size_t max_bytes);
