/* A build: its counts, together with its binary and that binary's debug files. */
#pragma once

#include "input/input.h"

/* It must not outlive its input. */
struct build {
	const struct counts *counts;
	struct binary *binary;	   /* NULL if it is not at hand */
	GPtrArray *sums;	   /* those of the input that `counts` stands for */
	struct counts *own_counts; /* `counts`, unless they are the input's */
};

/* Takes `binary`. Either may be NULL for now. */
struct build *build_create(const struct counts *counts, struct binary *binary);
void build_destroy(struct build *build);
DEFINE_AUTO_PTR(build)

/* From a --binary. Fails with FAILURE_MISSING if the input has no counts for it. */
bool build_from_file(const struct input *input, const char *path, struct build **result,
		     GError **error);

/*
 * From one of the input's sums. The binary is looked for as below, and then on debuginfod. Fails
 * with FAILURE_MISSING if it is nowhere, and otherwise if the search cannot be made.
 */
bool build_from_counts(const struct input *input, const struct counts *counts,
		       struct build **result, GError **error);

/*
 * The file with the build id of `counts`: among those of --binary, at its recorded path, or among
 * the copies in the input's stores. NULL if it is not there.
 */
struct binary *build_find_binary(const struct input *input, const struct counts *counts);

/* By the input's options, and among those copies. */
void build_find_debug_files(const struct input *input, struct binary *binary);
