#include "perfdata/stream.h"

#include <sys/stat.h>

struct stream *stream_create(int fd, const void *head, size_t head_size, XXH3_state_t *hash)
{
	struct stream *stream = g_new(struct stream, 1);

	*stream = (struct stream){ fd, hash, g_malloc(STREAM_BUFFER_BYTES), .end = head_size };
	memcpy(stream->buffer, head, head_size);
	if (hash)
		XXH3_128bits_update(hash, head, head_size);
	return stream;
}

void stream_destroy(struct stream *stream)
{
	if (!stream)
		return;
	g_free(stream->buffer);
	g_free(stream);
}

void stream_tell_progress(struct stream *stream, const struct listener *listener, const char *name)
{
	struct stat status;

	stream->listener = listener;
	stream->name = name;
	stream->size = !fstat(stream->fd, &status) && S_ISREG(status.st_mode) ? status.st_size : 0;
}

static void tell_position(const struct stream *stream)
{
	g_autofree char *done = g_format_size(stream->position);
	g_autofree char *size = g_format_size(stream->size);

	tell_progress(stream->listener, "converting %s: %s%s%s", basename(stream->name), done,
		      stream->size ? " of " : "", stream->size ? size : "");
}

static bool refill(struct stream *stream, size_t wanted)
{
	if (stream->listener)
		tell_position(stream);
	stream->end -= stream->start;
	memmove(stream->buffer, stream->buffer + stream->start, stream->end);
	stream->start = 0;
	while (stream->end < wanted) {
		uint8_t *room = stream->buffer + stream->end;
		ssize_t length = TEMP_FAILURE_RETRY(
			read(stream->fd, room, STREAM_BUFFER_BYTES - stream->end));

		if (length < 0)
			stream->error_number = errno;
		if (length <= 0)
			return false;
		if (stream->hash)
			XXH3_128bits_update(stream->hash, room, length);
		stream->end += length;
	}
	return true;
}

const uint8_t *stream_peek(struct stream *stream, size_t size)
{
	if (stream->end - stream->start < size && !refill(stream, size))
		return NULL;
	return stream->buffer + stream->start;
}

bool stream_read(struct stream *stream, void *bytes, uint64_t size)
{
	while (size && stream_peek(stream, 1)) {
		size_t length = MIN(size, stream->end - stream->start);

		if (bytes)
			bytes = mempcpy(bytes, stream->buffer + stream->start, length);
		stream->start += length;
		stream->position += length;
		size -= length;
	}
	return !size;
}

const char *stream_read_line(struct stream *stream, size_t *length)
{
	const uint8_t *feed;
	size_t held;

	do {
		held = stream->end - stream->start;
		feed = memchr(stream->buffer + stream->start, '\n', held);
	} while (!feed && held < STREAM_BUFFER_BYTES && refill(stream, held + 1));

	const uint8_t *line = stream->buffer + stream->start;

	*length = feed ? (size_t)(feed + 1 - line) : held;
	stream->start += *length;
	stream->position += *length;
	return *length ? (const char *)line : NULL;
}
