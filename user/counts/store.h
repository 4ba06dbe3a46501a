/* The counts/ tree of an output directory. */
#pragma once

#include "counts/counts.h"

/*
 * Writes `counts` below DIRECTORY/counts/BUILD-ID/, under a name that follows from its parts, and
 * so in place of a part's earlier generation. Logs why it fails.
 */
int store_save(const char *directory, const struct counts *counts);

/* That name, without a directory. The caller frees it. */
char *store_file_name(const struct counts *counts);

/*
 * Sums all that DIRECTORY/counts/ holds for one build. The sum of its sealed parts is kept below
 * DIRECTORY/cache/, so a refresh does not reread the whole history. A damaged file is named in a
 * warning, skipped and left alone. Fails with -ENOENT, unlogged, if there is nothing.
 */
int store_load(const char *directory, const char *build_id, struct counts **sum);
