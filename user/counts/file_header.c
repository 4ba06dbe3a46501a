#include "counts/file_header.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>
#include <zstd.h>

#include "base/read.h"
#include "counts/validate.h"

/* Higher levels gain little on delta-coded numbers, and cost the daemon time and memory. */
#define COMPRESSION_LEVEL 3

static const uint8_t magic[8] = { 0x89, 'S', 'P', 'G', 'O', '\r', '\n', 0x1a };
static const size_t block_limit[BLOCKS] = { MAX_METADATA_BYTES, MAX_BODY_BYTES };

void file_header_digest(const void *bytes, size_t size, uint8_t digest[DIGEST_BYTES])
{
	XXH128_canonical_t canonical;

	XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes, size));
	memcpy(digest, canonical.digest, DIGEST_BYTES);
}

static bool digest_matches(const void *bytes, size_t size, const uint8_t expected[DIGEST_BYTES])
{
	uint8_t digest[DIGEST_BYTES];

	file_header_digest(bytes, size, digest);
	return !memcmp(digest, expected, DIGEST_BYTES);
}

static bool too_large_to_write(GError **error)
{
	return fail_with(error,
			 "would be larger than a .spgo file may be; merge fewer counts into it");
}

bool file_header_wrap(const GByteArray *metadata, const GByteArray *body, GBytes **file,
		      GError **error)
{
	const GByteArray *blocks[BLOCKS] = { metadata, body };
	struct file_header header = { .version = GUINT32_TO_LE(FORMAT_VERSION) };
	size_t size = sizeof(header);
	size_t capacity = size + ZSTD_compressBound(metadata->len) + ZSTD_compressBound(body->len);
	g_autofree uint8_t *bytes = g_malloc(capacity);

	for (int block = 0; block < BLOCKS; block++) {
		if (blocks[block]->len > block_limit[block])
			return too_large_to_write(error);

		size_t length = ZSTD_compress(bytes + size, capacity - size, blocks[block]->data,
					      blocks[block]->len, COMPRESSION_LEVEL);

		if (ZSTD_isError(length))
			return fail_with(error, "cannot be compressed: %s; free some memory",
					 ZSTD_getErrorName(length));
		header.block_size[block] = GUINT32_TO_LE(length);
		file_header_digest(bytes + size, length, header.block_digest[block]);
		size += length;
	}
	if (size > MAX_FILE_BYTES)
		return too_large_to_write(error);
	memcpy(header.magic, magic, sizeof(magic));
	file_header_digest(&header, offsetof(struct file_header, digest), header.digest);
	memcpy(bytes, &header, sizeof(header));
	*file = g_bytes_new_take(g_realloc(g_steal_pointer(&bytes), size), size);
	return true;
}

static bool altered(GError **error)
{
	return fail_with(error, "has been altered or damaged: its checksum does not match; %s",
			 REMEDY_COPY_AGAIN);
}

size_t file_header_block_end(const struct file_header *header, enum block block)
{
	size_t end = sizeof(*header);

	g_assert(block < BLOCKS);
	for (unsigned int i = 0; i <= block; i++)
		end += GUINT32_FROM_LE(header->block_size[i]);
	return end;
}

bool file_header_parse(const void *start, size_t size, struct file_header *result, GError **error)
{
	struct file_header header = { 0 };

	if (!size)
		return fail_with(error, "is empty, and so holds no counts; %s", REMEDY_COPY_AGAIN);
	memcpy(&header, start, MIN(size, sizeof(header)));

	bool has_magic = !memcmp(header.magic, magic, MIN(size, sizeof(magic)));

	/* With the magic put right, the digest tells a damaged file of ours from a foreign one. */
	memcpy(header.magic, magic, sizeof(magic));

	bool has_digest =
		digest_matches(&header, offsetof(struct file_header, digest), header.digest);
	uint32_t version = GUINT32_FROM_LE(header.version);

	if (!has_magic && !has_digest)
		return fail_with(error, "is not a .spgo file; name the output directory of a "
					"recording, a file from its counts/, or a perf.data file "
					"as perf wrote it, not compressed again or as text");
	if (size < sizeof(header))
		return fail_with(error, "is truncated: it ends within its header; %s",
				 REMEDY_COPY_AGAIN);
	if (!has_magic || !has_digest || !version)
		return altered(error);
	if (version > FORMAT_VERSION)
		return fail_with(error,
				 "has a newer format (version %" PRIu32
				 ", and this spgo-bpf reads up to %d); upgrade spgo-bpf",
				 version, FORMAT_VERSION);
	if (file_header_block_end(&header, BLOCK_BODY) > MAX_FILE_BYTES)
		return fail_with(
			error,
			"is larger than the limit of %u MiB; use the files that it was made from",
			MAX_FILE_BYTES >> 20);
	*result = header;
	return true;
}

bool file_header_check_size(const struct file_header *header, uint64_t file_size, GError **error)
{
	size_t expected = file_header_block_end(header, BLOCK_BODY);

	if (file_size < expected)
		return fail_with(error, "is truncated: it has %" PRIu64 " of its %zu bytes; %s",
				 file_size, expected, REMEDY_COPY_AGAIN);
	if (file_size > expected)
		return fail_with(error,
				 "has been altered, or joined to another file: it goes on after "
				 "its %zu bytes; use each file as it was written",
				 expected);
	return true;
}

bool file_header_unwrap(const struct file_header *header, const uint8_t *file, enum block block,
			GBytes **contents, GError **error)
{
	size_t stored_size = GUINT32_FROM_LE(header->block_size[block]);
	const uint8_t *stored = file + file_header_block_end(header, block) - stored_size;

	if (!digest_matches(stored, stored_size, header->block_digest[block]))
		return altered(error);

	unsigned long long size = ZSTD_getFrameContentSize(stored, stored_size);

	if (size < ZSTD_CONTENTSIZE_ERROR && size > block_limit[block])
		return fail_with(error,
				 "expands to more than the limit of %zu MiB; use the files that it "
				 "was made from",
				 block_limit[block] >> 20);

	g_autofree uint8_t *bytes = size < ZSTD_CONTENTSIZE_ERROR ? g_malloc(size + 1) : NULL;

	if (!bytes || ZSTD_decompress(bytes, size, stored, stored_size) != size)
		return fail_with(
			error,
			"is malformed: a block does not decompress; record or merge it again");
	*contents = g_bytes_new_take(g_steal_pointer(&bytes), size);
	return true;
}
