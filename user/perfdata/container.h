/* The ways in which perf wraps its records: a file, a pipe, a directory, and text. */
#pragma once

#include "base/listener.h"
#include "perfdata/script.h"

struct container {
	uint8_t hash[RUN_ID_BYTES]; /* of every byte, or of all that a text says */
	bool truncated;
	bool is_directory;
	struct script script; /* the caller sets its `binary` */
};

/* Whether it is one of the binary ones. */
bool container_has_magic(const uint8_t *head, size_t size);

/*
 * Reads `fd`, of which `head` has been read, to its end. The other files of a
 * directory lie beside `path`.
 */
bool container_read(int fd, const char *path, const GByteArray *head,
		    const struct listener *listener, struct recording *recording,
		    struct container *container, GError **error);
