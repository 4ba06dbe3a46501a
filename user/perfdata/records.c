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
static int add_unpacked(ZSTD_outBuffer *out, struct recording *recording, char **problem)
{
	const uint8_t *at = out->dst;

	while (out->pos >= HEADER_BYTES) {
		struct record record = record_at(at);

		if (record.header.size < HEADER_BYTES || is_compressed(&record))
			return damaged(problem, "a compressed record holds an impossible one");
		if (record.header.size > out->pos)
			break;

		int result = recording_add(recording, record, problem);

		if (result < 0)
			return result;
		at += record.header.size;
		out->pos -= record.header.size;
	}
	memmove(out->dst, at, out->pos);
	return 0;
}

static int unpack(struct unpacker *unpacker, struct record record, struct recording *recording,
		  char **problem)
{
	/* The second kind is padded, and so states its size. */
	uint64_t size = record.header.type == RECORD_COMPRESSED2 ? read_as(&record.body, uint64_t)
								 : record.body.left;
	ZSTD_inBuffer in = { read_array(&record.body, size, 1), size };
	int result = 0;

	if (record.body.flaw)
		return damaged(problem, "compressed data runs past its record");
	if (!unpacker->context)
		*unpacker = (struct unpacker){ ZSTD_createDCtx(),
					       { g_malloc(UNPACKED_BYTES), UNPACKED_BYTES } };
	for (bool more = size; more && !result;) {
		if (ZSTD_isError(ZSTD_decompressStream(unpacker->context, &unpacker->out, &in)))
			return damaged(problem, "a record cannot be decompressed");
		more = in.pos < in.size || unpacker->out.pos == unpacker->out.size;
		result = add_unpacked(&unpacker->out, recording, problem);
	}
	return result;
}

/* Fails with -ENODATA, and no problem, if the stream ends first. */
static int read_record(struct stream *stream, uint64_t end, struct unpacker *unpacker,
		       struct recording *recording, char **problem)
{
	const uint8_t *bytes = stream_peek(stream, HEADER_BYTES);

	if (!bytes)
		return -ENODATA;

	uint64_t size = record_at(bytes).header.size;

	if (size < HEADER_BYTES || size > end - stream->position)
		return damaged(problem, "a record has an impossible size");
	bytes = stream_peek(stream, size);
	if (!bytes)
		return -ENODATA;

	struct record record = record_at(bytes);
	int result = is_compressed(&record) ? unpack(unpacker, record, recording, problem)
					    : recording_add(recording, record, problem);

	if (result < 0)
		return result;
	/* The formats of tracepoints follow their record. */
	if (record.header.type == RECORD_TRACING_DATA)
		size += read_as(&record.body, uint32_t);
	return stream_read(stream, NULL, size) ? 0 : -ENODATA;
}

int records_read(struct stream *stream, uint64_t end, struct recording *recording, bool *truncated,
		 char **problem)
{
	__attribute__((cleanup(unpacker_deinit))) struct unpacker unpacker = { 0 };
	int result = 0;

	while (!result && stream->position < end &&
	       (end != RECORDS_UNTIL_END || stream_peek(stream, 1)))
		result = read_record(stream, end, &unpacker, recording, problem);
	if (result == -EBADMSG) {
		g_autofree char *what = *problem;

		return set_problem(problem, result,
				   "is damaged at byte %" PRIu64 ": %s; copy it again, or keep "
				   "what precedes that with head -c %" PRIu64,
				   stream->position, what, stream->position);
	}
	*truncated |= result == -ENODATA || unpacker.out.pos;
	return result == -ENODATA ? 0 : result;
}
