/* What is ours in a store, and how much room it takes. `build_id` is NULL for the place itself. */
#pragma once

#include <stdint.h>

#include "store/store.h"

struct stored_file {
	char *path;
	uint64_t bytes;
	int64_t modified_unix_ns;
};

/*
 * Our files directly in the directory, as an array of struct stored_file in the order of their
 * names. Links and the user's files are left out. Adds their size, and the directory's own, to
 * `*bytes`.
 */
GArray *inventory_list(const struct store *store, enum store_place place, const char *build_id,
		       uint64_t *bytes);

/* Only that size. */
uint64_t inventory_measure(const struct store *store, enum store_place place, const char *build_id);

/* Whether a recorder or a merge has stored something for this build. */
bool inventory_has_build(const struct store *store, const char *build_id);

/* The builds of ours that have a directory in the place, as ids that the array owns. */
GPtrArray *inventory_builds(const struct store *store, enum store_place place);

/* Removes our files in the directory, and then itself if it is empty. Returns the bytes freed. */
uint64_t inventory_remove(const struct store *store, enum store_place place, const char *build_id);
