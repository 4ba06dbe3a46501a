/* The three ways in which perf wraps its records: a file, a pipe and a directory. */
#pragma once

#include "base/listener.h"
#include "perfdata/recording.h"

struct container {
	uint8_t hash[RUN_ID_BYTES]; /* of every byte */
	bool truncated;
	bool is_directory;
};

/*
 * Reads `fd`, of which the 8 bytes of `magic` have been read, to its end. The other files of a
 * directory lie beside `path`.
 */
bool container_read(int fd, const char *path, const uint8_t *magic, const struct listener *listener,
		    struct recording *recording, struct container *container, GError **error);
