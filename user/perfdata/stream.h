/* A file or pipe, read once from front to back and hashed on the way. */
#pragma once

#include <xxhash.h>

#include "base/listener.h"
#include "perfdata/layout.h"

#define STREAM_BUFFER_BYTES (256U << 10) /* several records, and still within the CPU's cache */

struct stream {
	int fd;
	XXH3_state_t *hash;
	uint8_t *buffer;
	size_t start; /* of the bytes that are buffered and not yet consumed */
	size_t end;
	uint64_t position;		 /* in the file, of `start` */
	int error_number;		 /* of a failed read, which otherwise looks like the end */
	const struct listener *listener; /* is told how much has been read; may be NULL */
	const char *name;
	uint64_t size; /* 0 for a pipe */
};

/* `head` has been read from `fd` already. Neither `fd` nor `hash`, which may be NULL, becomes the
 * stream's. */
struct stream *stream_create(int fd, const void *head, size_t head_size, XXH3_state_t *hash);

/* From now on, tells how much of the file `name` has been read. Both must outlive the stream. */
void stream_tell_progress(struct stream *stream, const struct listener *listener, const char *name);

void stream_destroy(struct stream *stream);
DEFINE_AUTO_PTR(stream)

/* The next `size` bytes, at most STREAM_BUFFER_BYTES, until the next call. NULL if it ends first.
 */
const uint8_t *stream_peek(struct stream *stream, size_t size);

/* Consumes `size` bytes, and copies them unless `bytes` is NULL. False if it ends first. */
bool stream_read(struct stream *stream, void *bytes, uint64_t size);

/*
 * Consumes a line, whose text with its line feed is valid until the next call. The last line may
 * lack that, and so does one that fills the buffer. NULL at the end.
 */
const char *stream_read_line(struct stream *stream, size_t *length);
