/* Sums of one build's settled files, below cache/BUILD-ID/. Only speed depends on them. */
#pragma once

#include "store/catalog.h"

struct store_cache {
	const char *directory;
	const char *build_id;
	/* Reads the entries into `sum`. False if any could not be added. */
	bool (*add_all)(void *context, const GPtrArray *entries, struct counts *sum);
	void *context;
};

/* What the cached sum of everything lists, or NULL.  */
struct catalog_entry *store_cache_peek(const char *directory, const char *build_id);

/*
 * As catalog_entry_from_file(), but a file named after a sealed part that `cache` lists is not
 * opened. `cache` may be NULL. The entry's digest stands for the file's inode, size and time.
 */
bool store_cache_describe(const struct catalog_entry *cache, const char *path,
			  struct catalog_entry **entry, GError **error);

/* Sums entries that were described so, and brings the cache up to date. False as for add_all. */
bool store_cache_sum(const struct store_cache *cache, GPtrArray *settled, struct counts **sum);
