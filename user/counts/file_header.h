/* The outside of a .spgo file: a header that checks itself and two compressed blocks. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define FORMAT_VERSION 1
#define DIGEST_BYTES 16

enum block {
	BLOCK_METADATA,
	BLOCK_BODY,
	BLOCKS,
};

/* As stored, so little-endian. Every version keeps the magic, the version and the last digest. */
struct file_header {
	uint8_t magic[8];
	uint32_t version;
	uint32_t block_size[BLOCKS];
	uint8_t block_digest[BLOCKS][DIGEST_BYTES];
	uint8_t digest[DIGEST_BYTES]; /* of the fields above, and so of the whole file */
};

_Static_assert(sizeof(struct file_header) == 68, "the header is stored as it is");

/* XXH3's 128 bits, big-endian. */
void file_header_digest(const void *bytes, size_t size, uint8_t digest[DIGEST_BYTES]);

/* A whole file. */
bool file_header_wrap(const GByteArray *metadata, const GByteArray *body, GBytes **file,
		      GError **error);

/* Checks the header in the first `size` bytes of a file. Too few mean that it ends there. */
bool file_header_parse(const void *start, size_t size, struct file_header *header, GError **error);

size_t file_header_block_end(const struct file_header *header, enum block block);

bool file_header_check_size(const struct file_header *header, uint64_t file_size, GError **error);

/* Verifies and decompresses a block. `file` holds the file at least up to that block's end. */
bool file_header_unwrap(const struct file_header *header, const uint8_t *file, enum block block,
			GBytes **contents, GError **error);
