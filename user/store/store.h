/* The counts/ tree of an output directory. */
#pragma once

#include "counts/counts.h"

/*
 * Writes `counts` below DIRECTORY/counts/BUILD-ID/, under a name that follows from its parts, and
 * so in place of a part's earlier generation. Logs why it fails.
 */
int store_save(const char *directory, const struct counts *counts);

/* Likewise, but a new file gets the permissions of `model`, which it supersedes. */
int store_save_like(const char *directory, const struct counts *counts, const char *model);

/* That name, without a directory. The caller frees it. */
char *store_file_name(const struct counts *counts);

/* The length of the run id, in hex, that `name` starts with; 0 if it does not. */
size_t store_run_name_length(const char *name);

/*
 * Where the output directory that holds `input` may be, nearest first: its real path, and the
 * directories above that. The caller frees the list, which is empty for standard input.
 */
GStrv store_possible_outputs(const char *input);

/*
 * Sums all that DIRECTORY/counts/ holds for one build. The sum of its sealed parts is kept below
 * DIRECTORY/cache/, so a refresh does not reread the whole history. A damaged file is named in a
 * warning, skipped and left alone. Fails with -ENOENT, unlogged, if there is nothing.
 */
int store_load(const char *directory, const char *build_id, struct counts **sum);

/* The same, but in place of each warning it adds to `damaged` the path and a problem (problem.h).
 */
int store_sum(const char *directory, const char *build_id, GHashTable *damaged,
	      struct counts **sum);

/* An empty table for that, which owns its keys and values. */
GHashTable *store_damaged_create(void);

void store_warn_of_damage(const char *path, const char *problem);
