/* Which binaries are counted: --include and --exclude. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Either list of globs may be NULL. Relative paths are read against the working directory now. */
struct filter *filter_create(const GPtrArray *include, const GPtrArray *exclude);
void filter_destroy(struct filter *filter);

/* `path` is the one that its process sees. */
bool filter_admits(struct filter *filter, const char *path);

/* Warns of each --include that has matched nothing. */
void filter_warn_of_unmatched(const struct filter *filter);
