/* The FILE of -o. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether `path` is NULL, "-", or another name of the file that standard output goes to. */
bool output_is_stdout(const char *path);

/* Whether writing there makes or replaces a regular file. */
bool output_is_plain_file(const char *path);

/* Whether both paths exist and lead to one file. */
bool output_is_same_file(const char *path, const char *other);

/*
 * Replaces a regular file atomically, following symbolic links; writes into anything else, such as
 * a pipe. Logs why it fails.
 */
int output_write(const char *path, GBytes *bytes);
