/* The .spgo file. docs/formats.md specifies it. Failures read on from the file's name. */
#pragma once

#include "counts/counts.h"
#include "counts/file_header.h"

#define COUNTS_SUFFIX ".spgo"
#define COUNTS_SIGNATURE "\x89SPGO"

enum extent {
	EXTENT_METADATA, /* everything but the edges, which are neither read nor verified */
	EXTENT_WHOLE,
};

bool counts_encode(const struct counts *counts, GBytes **bytes, GError **error);

/* Replaces `path` as replace_file() does. Equal counts give equal bytes. */
bool counts_write_file(const struct counts *counts, const char *path, const char *model,
		       GError **error);

/*
 * Reads a file or a pipe from its current position, and no further than its header says. The
 * result starts with a verified struct file_header. A pipe is always read whole.
 */
bool counts_read_bytes(int fd, enum extent extent, GBytes **bytes, GError **error);

/* The same after the first few bytes, less than a header, have been read into `head`. */
bool counts_read_rest(int fd, const void *head, size_t head_size, enum extent extent,
		      GBytes **bytes, GError **error);

/* `bytes` is a whole file, or what counts_read_bytes() gave for the same extent. */
bool counts_decode(GBytes *bytes, enum extent extent, struct counts **counts, GError **error);
