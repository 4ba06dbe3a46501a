/*
 * Decoded code, as the recorder writes it and walks read it.
 *
 * The unit is an aligned line of code, and its key is the code itself. A walk reads the live bytes
 * and looks those up. So all processes that run the same code share one copy, wherever they map it,
 * and patched code can only miss, never hit something stale.
 */
#pragma once

#include "micro_op.h"

#define CODE_PAGE_BYTES 4096
#define CODE_LINE_BYTES 64
/* The line's last instruction may reach 14 bytes into the next. */
#define CODE_TAIL_BYTES 16
#define CODE_KEY_WORDS ((CODE_LINE_BYTES + CODE_TAIL_BYTES) / 8)

/* The last byte, which no instruction reaches, is 1. If the tail is unreadable, all of it is 0. */
struct code_key {
	__u64 words[CODE_KEY_WORDS];
};

struct code_line {
	struct code_key key;
	/* For each byte: 1 + the index of the instruction's first micro-operation, or 0. */
	__u8 entries[CODE_LINE_BYTES];
	struct micro_op ops[];
};
_Static_assert(sizeof(struct code_line) == 144, "no implicit padding");

#define CODE_LINE_MAX_OPS 255
#define CODE_LINE_MAX_BYTES (sizeof(struct code_line) + CODE_LINE_MAX_OPS * sizeof(struct micro_op))

/* Places in the arena count in units of this size. No line lies at place 0. */
#define CODE_UNIT_BYTES 16
#define CODE_PLACE_BITS 22
#define CODE_PLACE_MASK ((1U << CODE_PLACE_BITS) - 1)
#define CODE_ARENA_BYTES (CODE_UNIT_BYTES << CODE_PLACE_BITS)

#define CODE_BUCKET_BITS 16
#define CODE_BUCKET_WAYS 8
#define CODE_HINTS 8192

struct code_cache {
	/* Rises before evicted lines are overwritten. A walk that sees it rise is void. */
	__u64 evictions;
	__u64 padding[7];
	/*
	 * Written by walks: where the line at an address was last found, below the low bits of
	 * `evictions` then. Neighbors in the code are neighbors here, so this misses the CPU's
	 * caches less often than the buckets do.
	 */
	__u32 hints[CODE_HINTS];
	/* A line's place, below some bits of its hash; or 0. */
	__u32 buckets[1 << CODE_BUCKET_BITS][CODE_BUCKET_WAYS];
	/*
	 * The kernel's map may end sooner: see walk_limits.arena_bytes. The spare room lets the
	 * verifier see that a line at any place is within bounds.
	 */
	__u8 arena[CODE_ARENA_BYTES + 2 * CODE_PAGE_BYTES];
};

#define CODE_REQUEST_RING_BYTES (256 << 10)

/* Asks the recorder to decode a page of an executable mapping. */
struct code_request {
	__u32 entry; /* where in the page an instruction is known to start */
	__u32 has_tail;
	__u8 bytes[CODE_PAGE_BYTES + CODE_TAIL_BYTES];
};
_Static_assert(sizeof(struct code_request) == 4120, "no implicit padding");

static inline void code_key_finish(struct code_key *key, int has_tail)
{
	__u64 *tail = &key->words[CODE_LINE_BYTES / 8];

	tail[0] = has_tail ? tail[0] : 0;
	tail[1] = has_tail ? (tail[1] & ~0ULL >> 8) | 1ULL << 56 : 0;
}

static inline __u64 code_key_hash(const struct code_key *key)
{
	__u64 hash = 0;

	for (int i = 0; i < CODE_KEY_WORDS; i++)
		hash = (hash ^ hash >> 32 ^ key->words[i]) * 0x9e3779b97f4a7c15;
	return hash;
}

static inline __u32 code_hash_bucket(__u64 hash)
{
	return hash >> (64 - CODE_BUCKET_BITS);
}

/* What a bucket holds above the place. */
static inline __u32 code_hash_tag(__u64 hash)
{
	return (__u32)(hash >> 16) & ~CODE_PLACE_MASK;
}
