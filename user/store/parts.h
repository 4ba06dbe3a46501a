/* The counts in a store: a file for each part, or for many that a merge has summed. */
#pragma once

#include "counts/counts.h"
#include "store/store.h"

/* The name that follows from the parts, without a directory. The caller frees it. */
char *store_file_name(const struct counts *counts);

/*
 * Writes `counts` under that name, and so in place of a part's earlier generation. A new file gets
 * the permissions of `model`, unless that is NULL.
 */
bool store_save(const struct store *store, const struct counts *counts, const char *model,
		GError **error);

/*
 * Sums all that the store holds for one build, through its cache. A damaged file is noted, skipped
 * and left alone. Fails with FAILURE_MISSING if there is nothing.
 */
bool store_sum(const struct store *store, const char *build_id, struct counts **sum,
	       GError **error);

/*
 * Keeps other merges and the removal of old counts away, until `*lock` is closed. Two merges at
 * once would each sum the same parts with others, which cannot be undone.
 */
bool store_lock_counts(const struct store *store, int *lock, GError **error);
