#include "perfdata/container.h"

#include <fcntl.h>

#include "perfdata/records.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(XXH3_state_t, XXH3_freeState)

struct reading {
	struct stream *stream;
	struct recording *recording;
	struct container *container;
	GError **error;
	struct perf_header header;
	GByteArray *front; /* the file up to its data */
};

static bool bad_header(const struct reading *reading, const char *what)
{
	return fail_with(reading->error, "has a damaged header: %s; copy or record it again", what);
}

static bool cut_short(const struct reading *reading)
{
	return fail_with(reading->error,
			 "is truncated before its first sample; copy or record it again");
}

static bool has_feature(const struct perf_header *header, unsigned int feature)
{
	return header->features[feature / 64] >> feature % 64 & 1;
}

/* Events are described before the data, except where perf inject read them from a pipe. */
static bool read_section(const struct reading *reading, struct file_section section,
			 uint8_t **contents)
{
	const GByteArray *front = reading->front;

	if (section.size > MAX_SECTION_BYTES)
		return past_limit(reading->error, MAX_SECTION_BYTES, "bytes in a header section");

	g_autofree uint8_t *bytes = g_malloc(section.size + 1);

	if (section.offset <= front->len && section.size <= front->len - section.offset) {
		memcpy(bytes, front->data + section.offset, section.size);
	} else if (pread(reading->stream->fd, bytes, section.size, (off_t)section.offset) !=
		   (ssize_t)section.size) {
		if (lseek(reading->stream->fd, 0, SEEK_CUR) < 0)
			return fail_with(reading->error,
					 "describes its events only after its samples, so it "
					 "cannot be piped; name the file itself");
		return bad_header(reading, "its events lie outside the file");
	}
	*contents = g_steal_pointer(&bytes);
	return true;
}

static bool read_events(const struct reading *reading)
{
	const struct perf_header *header = &reading->header;
	g_autofree uint8_t *attrs = NULL;
	uint64_t id_bytes = 0;

	if (header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) ||
	    header->attrs.size % header->attr_size)
		return bad_header(reading, "its events have an impossible size");

	if (!read_section(reading, header->attrs, &attrs))
		return false;

	for (struct reader table = { attrs, header->attrs.size }; table.left;) {
		struct reader attr = { table.next,
				       header->attr_size - sizeof(struct file_section) };
		g_autofree uint8_t *ids = NULL;

		read_array(&table, attr.left, 1);

		struct file_section section = read_as(&table, struct file_section);

		id_bytes += MIN(section.size, UINT32_MAX);
		if (id_bytes / sizeof(uint64_t) > MAX_EVENT_IDS)
			return past_limit(reading->error, MAX_EVENT_IDS, "event ids");
		if (!read_section(reading, section, &ids) ||
		    !events_add(&reading->recording->events, attr,
				(struct reader){ ids, section.size }, reading->error))
			return false;
	}
	return true;
}

/* The sections follow their table in its order, so a pipe will do. */
static bool read_features(const struct reading *reading)
{
	struct stream *stream = reading->stream;
	struct file_section sections[FEATURES] = { 0 };
	g_autoptr(GError) cause = NULL;
	bool whole = true;

	for (unsigned int i = 0; whole && i < FEATURES; i++)
		whole = !has_feature(&reading->header, i) ||
			stream_read(stream, &sections[i], sizeof(sections[i]));
	for (unsigned int i = 0; whole && i < FEATURES; i++) {
		struct file_section section = sections[i];

		if (!section.size || section.offset < stream->position)
			continue;
		whole = stream_read(stream, NULL, section.offset - stream->position);
		if (!whole || !origin_wants_feature(i)) {
			whole = whole && stream_read(stream, NULL, section.size);
			continue;
		}
		if (section.size > MAX_SECTION_BYTES)
			return past_limit(reading->error, MAX_SECTION_BYTES,
					  "bytes in a header section");

		g_autofree uint8_t *bytes = g_malloc(section.size);

		whole = stream_read(stream, bytes, section.size);
		if (!whole || origin_add_feature(&reading->recording->origin, i,
						 (struct reader){ bytes, section.size }, &cause))
			continue;
		return error_is(cause, FAILURE_DAMAGED) ? bad_header(reading, cause->message)
							: fail_from(reading->error, &cause);
	}
	reading->container->truncated |= !whole;
	return true;
}

static bool read_file(struct reading *reading)
{
	struct perf_header *header = &reading->header;
	struct container *container = reading->container;
	const uint8_t *bytes = stream_peek(reading->stream, sizeof(*header));

	if (!bytes)
		return cut_short(reading);
	memcpy(header, bytes, sizeof(*header));
	if (header->size < sizeof(*header) || header->data.offset < header->size ||
	    header->data.size > INT64_MAX)
		return bad_header(reading, "a size is impossible");
	if (header->data.offset > MAX_SECTION_BYTES)
		return past_limit(reading->error, MAX_SECTION_BYTES, "bytes before its records");
	g_byte_array_set_size(reading->front, header->data.offset);
	if (!stream_read(reading->stream, reading->front->data, reading->front->len))
		return cut_short(reading);
	container->is_directory = has_feature(header, FEATURE_DIRECTORY);
	reading->recording->rounds_mean_nothing = container->is_directory;

	/* perf fills in the size as it exits, unless it is killed. */
	uint64_t end =
		header->data.size ? header->data.offset + header->data.size : RECORDS_UNTIL_END;

	container->truncated = !header->data.size;
	return read_events(reading) &&
	       records_read(reading->stream, end, reading->recording, &container->truncated,
			    reading->error) &&
	       (reading->stream->position != end || read_features(reading));
}

static bool read_stream(struct reading *reading)
{
	const uint8_t *bytes = stream_peek(reading->stream, PIPE_HEADER_BYTES);

	if (!bytes)
		return cut_short(reading);
	memcpy(&reading->header, bytes, PIPE_HEADER_BYTES);
	if (!memcmp(bytes, PERF_MAGIC_SWAPPED, sizeof(reading->header.magic)))
		return fail_with(reading->error,
				 "was recorded on a big-endian machine, whose byte order is not "
				 "supported; record on a little-endian one");
	if (memcmp(bytes, PERF_MAGIC, sizeof(reading->header.magic)) != 0)
		return fail_with(reading->error,
				 "has the first perf.data format (" PERF_MAGIC_OBSOLETE
				 "), which is not supported; record it with a newer perf");
	if (reading->header.size != PIPE_HEADER_BYTES)
		return read_file(reading);
	stream_read(reading->stream, NULL, PIPE_HEADER_BYTES);
	return records_read(reading->stream, RECORDS_UNTIL_END, reading->recording,
			    &reading->container->truncated, reading->error);
}

/* A failed read looks like the end of the stream, and is the better explanation. */
static bool check_reads(const struct stream *stream, bool ok, GError **error)
{
	if (!stream->error_number)
		return ok;
	g_clear_error(error);
	return fail_reading(error, stream->error_number);
}

static bool read_thread_file(const struct reading *reading, int fd, const char *name)
{
	auto_ptr(stream) stream = stream_create(fd, "", 0, reading->stream->hash);

	stream_tell_progress(stream, reading->stream->listener, name);

	bool ok = records_read(stream, RECORDS_UNTIL_END, reading->recording,
			       &reading->container->truncated, reading->error);

	return check_reads(stream, ok, reading->error);
}

/* Beside DIR/data, each of perf's threads wrote bare records to DIR/data.N. */
static bool read_thread_files(const struct reading *reading, const char *path)
{
	for (unsigned int i = 0;; i++) {
		g_autofree char *name = g_strdup_printf("%s.%u", path, i);
		auto_fd int fd = open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

		if (fd < 0 && errno == ENOENT)
			return true;
		if (fd < 0 ? fail_reading(reading->error, errno)
			   : read_thread_file(reading, fd, name))
			continue;
		error_prefix(reading->error, "goes on in %s, which ", name);
		return false;
	}
}

bool container_has_magic(const uint8_t *head, size_t size)
{
	size_t length = strlen(PERF_MAGIC);

	return size >= length &&
	       (!memcmp(head, PERF_MAGIC, length) || !memcmp(head, PERF_MAGIC_SWAPPED, length) ||
		!memcmp(head, PERF_MAGIC_OBSOLETE, length));
}

bool container_read(int fd, const char *path, const GByteArray *head,
		    const struct listener *listener, struct recording *recording,
		    struct container *container, GError **error)
{
	g_autoptr(XXH3_state_t) hash = XXH3_createState();
	g_autoptr(GByteArray) front = g_byte_array_new();
	bool is_text = !container_has_magic(head->data, head->len);
	XXH128_canonical_t digest;

	XXH3_128bits_reset(hash);

	auto_ptr(stream) stream = stream_create(fd, head->data, head->len, is_text ? NULL : hash);
	struct reading reading = { stream, recording, container, error, .front = front };
	PROGRESS_SCOPE(listener);

	stream_tell_progress(stream, listener, path);

	bool ok = is_text ? script_read(&container->script, stream, recording, hash, error)
			  : read_stream(&reading);

	container->truncated |= container->script.truncated;
	if (ok)
		stream_read(stream, NULL, UINT64_MAX);
	if (!check_reads(stream, ok, error) ||
	    (container->is_directory && !read_thread_files(&reading, path)))
		return false;
	XXH128_canonicalFromHash(&digest, XXH3_128bits_digest(hash));
	memcpy(container->hash, digest.digest, sizeof(container->hash));
	return true;
}
