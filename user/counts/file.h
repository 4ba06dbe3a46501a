/* The .spgo file. docs/formats.md specifies it. */
#pragma once

#include "counts/counts.h"
#include "counts/file_header.h"

#define COUNTS_SUFFIX ".spgo"

/* Replaces `path` atomically and durably. Equal counts give equal bytes. Logs why it fails. */
int counts_write_file(const struct counts *counts, const char *path);

/* Logs why it fails: unreadable, truncated, altered, past a limit, or of a newer format. */
int counts_read_file(const char *path, struct counts **counts);

/* The functions below log nothing. On failure they set `*problem`: see problem.h. */

enum extent {
	EXTENT_METADATA, /* everything but the edges, which are neither read nor verified */
	EXTENT_WHOLE,
};

int counts_encode(const struct counts *counts, GBytes **bytes, char **problem);

/* `model` is as for replace_file(). */
int counts_try_write_file(const struct counts *counts, const char *path, const char *model,
			  char **problem);

/*
 * Reads a file or a pipe from its current position, and no further than its header says. The
 * result starts with a verified struct file_header. A pipe is always read whole.
 */
int counts_read_bytes(int fd, enum extent extent, GBytes **bytes, char **problem);

/* The same for a whole file, whose first few bytes have been read into `head`. */
int counts_read_rest(int fd, const void *head, size_t head_size, GBytes **bytes, char **problem);

/* Gives less than `size` only at the end of the input, and -1 with errno if it fails. */
ssize_t read_fully(int fd, void *bytes, size_t size);

/* `bytes` is a whole file, or what counts_read_bytes() gave for the same extent. */
int counts_decode(GBytes *bytes, enum extent extent, struct counts **counts, char **problem);

/* These describe the errno of a failed system call, and return its negative. */
int counts_unreadable(int error_number, char **problem);
int counts_unwritable(int error_number, char **problem);
