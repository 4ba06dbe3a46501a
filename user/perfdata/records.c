#include "perfdata/records.h"

#include <inttypes.h>
#include <zstd.h>

#define UNPACKED_BYTES (256U << 10)
#define HEADER_BYTES sizeof(struct perf_event_header)

/* The compressed records of a file are pieces of one zstd stream, cut without regard to records. */
struct unpacker {
	ZSTD_DCtx *context;
	ZSTD_outBuffer out;
};

static void unpacker_deinit(struct unpacker *unpacker)
{
	ZSTD_freeDCtx(unpacker->context);
	g_free(unpacker->out.dst);
}

static struct record record_at(const uint8_t *bytes)
{
	struct record record = { .body.next = bytes + HEADER_BYTES };

	memcpy(&record.header, bytes, HEADER_BYTES);
	record.body.left = record.header.size - HEADER_BYTES;
	return record;
}

static bool is_compressed(const struct record *record)
{
	return record->header.type == RECORD_COMPRESSED ||
	       record->header.type == RECORD_COMPRESSED2;
}

/* Leaves in `out` the start of a record that is not yet whole. */
static bool add_unpacked(ZSTD_outBuffer *out, struct recording *recording, GError **error)
{
	const uint8_t *at = out->dst;

	while (out->pos >= HEADER_BYTES) {
		struct record record = record_at(at);

		if (record.header.size < HEADER_BYTES || is_compressed(&record))
			return damaged(error, "a compressed record holds an impossible one");
		if (record.header.size > out->pos)
			break;

		if (!recording_add(recording, record, error))
			return false;
		at += record.header.size;
		out->pos -= record.header.size;
	}
	memmove(out->dst, at, out->pos);
	return true;
}

static bool unpack(struct unpacker *unpacker, struct record record, struct recording *recording,
		   GError **error)
{
	/* The second kind is padded, and so states its size. */
	uint64_t size = record.header.type == RECORD_COMPRESSED2 ? read_as(&record.body, uint64_t)
								 : record.body.left;
	ZSTD_inBuffer in = { read_array(&record.body, size, 1), size };

	if (record.body.flaw)
		return damaged(error, "compressed data runs past its record");
	if (!unpacker->context)
		*unpacker = (struct unpacker){ ZSTD_createDCtx(),
					       { g_malloc(UNPACKED_BYTES), UNPACKED_BYTES } };
	for (bool more = size; more;) {
		if (ZSTD_isError(ZSTD_decompressStream(unpacker->context, &unpacker->out, &in)))
			return damaged(error, "a record cannot be decompressed");
		more = in.pos < in.size || unpacker->out.pos == unpacker->out.size;
		if (!add_unpacked(&unpacker->out, recording, error))
			return false;
	}
	return true;
}

#define ends_early(error) fail_as(error, FAILURE_TRUNCATED, "ends within a record")

static bool read_record(struct stream *stream, uint64_t end, struct unpacker *unpacker,
			struct recording *recording, GError **error)
{
	const uint8_t *bytes = stream_peek(stream, HEADER_BYTES);

	if (!bytes)
		return ends_early(error);

	uint64_t size = record_at(bytes).header.size;

	if (size < HEADER_BYTES || size > end - stream->position)
		return damaged(error, "a record has an impossible size");
	bytes = stream_peek(stream, size);
	if (!bytes)
		return ends_early(error);

	struct record record = record_at(bytes);

	if (is_compressed(&record) ? !unpack(unpacker, record, recording, error)
				   : !recording_add(recording, record, error))
		return false;
	/* The formats of tracepoints follow their record. */
	if (record.header.type == RECORD_TRACING_DATA)
		size += read_as(&record.body, uint32_t);
	return stream_read(stream, NULL, size) || ends_early(error);
}

bool records_read(struct stream *stream, uint64_t end, struct recording *recording, bool *truncated,
		  GError **error)
{
	__attribute__((cleanup(unpacker_deinit))) struct unpacker unpacker = { 0 };
	g_autoptr(GError) cause = NULL;

	while (!cause && stream->position < end &&
	       (end != RECORDS_UNTIL_END || stream_peek(stream, 1)))
		read_record(stream, end, &unpacker, recording, &cause);
	if (error_is(cause, FAILURE_DAMAGED))
		return fail_with(
			error,
			"is damaged at byte %" PRIu64
			": %s; copy it again, or keep what precedes that with head -c %" PRIu64,
			stream->position, cause->message, stream->position);
	if (cause && !error_is(cause, FAILURE_TRUNCATED))
		return fail_from(error, &cause);
	*truncated |= cause || unpacker.out.pos;
	return true;
}
