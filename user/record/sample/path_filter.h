/* Which binaries are counted: --include and --exclude. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Either list of globs may be NULL. Relative paths are read against the working directory now. */
struct path_filter *path_filter_create(const GPtrArray *include, const GPtrArray *exclude);
void path_filter_destroy(struct path_filter *filter);

/* `path` is the one that its process sees. */
bool path_filter_admits(struct path_filter *filter, const char *path);

void path_filter_warn_of_unmatched(const struct path_filter *filter);
