/* The FILE of -o. */
#pragma once

#include "base/error.h"

/* Whether `path` is NULL, "-", or another name of the file that standard output goes to. */
bool output_is_stdout(const char *path);

/* Whether writing there makes or replaces a regular file. */
bool output_is_plain_file(const char *path);

/* Whether both paths exist and lead to one file. */
bool output_is_same_file(const char *path, const char *other);

/* Unlike realpath(), this follows a link to a missing file too. The caller frees it. */
char *output_follow_links(const char *path);

/*
 * Replaces a regular file as replace_file() does, following symbolic links; writes into anything
 * else, such as a pipe.
 */
bool output_write(const char *path, const GString *bytes, GError **error);

/* Likewise, but a new file takes the permissions of `model`, which may be NULL. */
bool output_write_like(const char *path, const char *model, const GString *bytes, GError **error);
