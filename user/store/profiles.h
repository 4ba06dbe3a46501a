/*
 * The profiles in a store, and the links at its top that lead to them. A `profile` is a path as
 * seen from the root, and a `link` is a name there.
 */
#pragma once

#include "store/store.h"

/* After the path of a profile, wherever that is. */
#define MANIFEST_SUFFIX ".manifest.json"

/* profiles/BUILD-ID/NAME.EXT, with a NAME that is safe on a command line. The caller frees it. */
char *profiles_path(const struct store *store, const char *build_id, const char *binary_path,
		    const char *extension);

/*
 * Writes each struct format_file of `files` to that path. A build's first profile gets the
 * permissions of the build's before it.
 */
bool profiles_write(const struct store *store, const char *profile, const char *binary_path,
		    const GPtrArray *files, GError **error);

/* Of two recorders, the one that read the counts first must not write last. Close the result. */
int profiles_await_turn(const struct store *store, const char *build_id);

/* Whether the profile or link leads to nothing. */
bool profiles_is_missing(const struct store *store, const char *name);

/*
 * The name of the link to `profile`. That is NAME.EXT, unless another program, told apart by its
 * path, had NAME first and still exists. The caller frees it.
 */
char *profiles_link_name(const struct store *store, const char *profile, const char *binary_path);

/* The same for the program that is number `namesake`, from 0, among those that ran at one path. */
char *profiles_namesake_link(const struct store *store, const char *profile,
			     const char *binary_path, unsigned int namesake);

/* The id of the build whose profile the link leads to, or NULL. The caller frees it. */
char *profiles_linked_build(const struct store *store, const char *link);

/* NULL if there is no such link. The caller frees it. */
char *profiles_link_target(const struct store *store, const char *link);

/* Removes the link that the program had while NAME was another's, which would go stale. */
void profiles_unlink_hashed(const struct store *store, const char *profile,
			    const char *binary_path);

/* The path of the program that has this one's NAME, or NULL. The caller frees it. */
char *profiles_name_holder(const struct store *store, const char *binary_path);

/*
 * Creates or moves the link, atomically, or fails with FAILURE_OCCUPIED if the user's own file or
 * link has that name. A sole NAME.pgo also gets the link default.pgo.
 */
bool profiles_link(const struct store *store, const char *link, const char *profile,
		   GError **error);

/* Removes the links whose profiles are gone, and frees their names. */
void profiles_remove_dead_links(const struct store *store);
