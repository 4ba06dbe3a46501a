/* What is ours in the output directory, which is the current one, and how much room it takes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* In cache/BUILD-ID/, from before the build's first profile or copy is written. */
#define REFRESH_LOCK "refresh.lock"

struct stored_file {
	char *path;
	uint64_t bytes;
	int64_t modified_unix_ns;
};

/*
 * Our files directly in `directory`, as an array of struct stored_file in the order of their
 * names. Links and the user's files are left out. Adds their size, and the directory's own, to
 * `*bytes`.
 */
GArray *inventory_list(const char *directory, uint64_t *bytes);

/* Whether a recorder or a merge has stored something for this build. */
bool inventory_has_build(const char *id);

/* The directories in `parent` that belong to a build of ours, as names that the array owns. */
GPtrArray *inventory_builds(const char *parent);

/* Removes our files in `directory`, and then itself if it is empty. Returns the bytes freed. */
uint64_t inventory_remove(const char *directory);
