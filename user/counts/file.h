/* The .spgo file. docs/formats.md specifies it. */
#pragma once

#include "counts/counts.h"

/* Replaces `path` atomically and durably. Equal counts give equal bytes. Logs why it fails. */
int counts_write_file(const struct counts *counts, const char *path);

/* Logs why it fails: unreadable, truncated, altered, past a limit, or of a newer format. */
int counts_read_file(const char *path, struct counts **counts);
