/* Copies of hot binaries in the output directory, which outlive upgrades and containers. */
#pragma once

#include "binary/binary.h"
#include "counts/counts.h"
#include "store/limits.h"

/* Which files our user may have copies of. Each includes those before it. */
enum copy_right {
	COPY_NOTHING,
	COPY_REACHABLE, /* those that they could open by their paths */
	COPY_READABLE,	/* those in containers too, if their modes allow it */
	COPY_ANY,
};

/* Call it before privilege is dropped. */
enum copy_right binary_copy_right(void);

/* The caller frees it. */
char *binary_copy_path(const struct store *store, const char *build_id, const char *binary_path);

/*
 * Copies the binary and its debug files, unless they are there. A copy is private unless every user
 * can read the original. All copies together have a cap. If all recorders have limits, those of
 * builds that none is counting make room, oldest first. Returns false if the cap kept a file out,
 * and warns of other failures. If `limits` is NULL, there is no cap.
 */
bool binary_copy_keep(const struct store *store, const struct binary *binary, enum copy_right right,
		      const struct retention_limits *limits);

/* Copies, by the same rules and without a cap, what `from` has for a set of builds. */
void binary_copies_carry(const struct store *from, GHashTable *build_ids, const struct store *to);

/* From each id that the stores have copies for, to a list of their STORE_COPIES directories. */
GHashTable *binary_copies_list(const GPtrArray *stores);

/* The file of these counts: at its recorded path, or among those copies. Or NULL. */
struct binary *binary_copy_find(GHashTable *copies, const struct counts *counts);
