/* The output directory, which is the recorder's current one. Functions that can fail log why. */
#pragma once

#include <glib.h>

#include "record/broker/privilege.h"

/* Holds a file for each name in use, with the path of the program that has it. */
#define NAMES_DIRECTORY ".names"

#define LATEST_STATUS "status.json"

/*
 * While still privileged: creates what is missing of `path`, for `owner`, and enters it. If `owner`
 * is root but the directory is not root's, `owner` becomes whose it is.
 */
int output_enter(const char *path, struct user *owner, bool owner_was_named);

/* Fails if LATEST_STATUS is the user's own file. `directory` only names the directory. */
int output_check_status(const char *directory);

/* After privilege is dropped: that, and our permissions. `path` only names the directory. */
int output_check_writable(const char *path);

/* Creates the file's directory, and then does as replace_file(). */
int output_replace(const char *path, const char *model, const void *bytes, size_t size);

/* profiles/BUILD-ID/NAME.EXT, with a NAME that is safe on a command line. The caller frees it. */
char *output_profile_path(const char *build_id, const char *binary_path, const char *extension);

/* Writes to that path. A build's first profile gets the permissions of the build's before it. */
int output_write_profile(const char *profile, const char *binary_path, GBytes *bytes);

/*
 * The name of the link to `profile`. That is NAME.EXT, unless
 * another program, told apart by its path, had NAME first and still exists. The caller frees it.
 */
char *output_link_name(const char *profile, const char *binary_path);

/* Removes the link that the program had while NAME was another's, which would go stale. */
void output_unlink_hashed(const char *profile, const char *binary_path);

/* The path of the program that has this one's NAME, or NULL. The caller frees it. */
char *output_name_holder(const char *binary_path);

/*
 * Creates or moves the link, atomically, or fails with -EEXIST if the user's own file or link has
 * that name. A sole NAME.pgo also gets the link default.pgo.
 */
int output_link(const char *name, const char *profile);

/* Removes the links whose profiles are gone, and frees their names. */
void output_remove_dead_links(void);
