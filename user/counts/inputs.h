/* The INPUT arguments of the commands that read counts. */
#pragma once

#include "counts/counts.h"

/*
 * Reads output directories, other trees of .spgo files, single files, and "-" for standard input.
 * Each part counts once, in its newest generation. Gives one summed struct counts per build id,
 * ordered by build id, in an array that owns them. Logs why it fails; it is a failure if any file
 * is damaged, or if an input holds no counts.
 */
int inputs_read(const char *const *inputs, GPtrArray **sums);
