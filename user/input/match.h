/* Which counts are those of a binary. Every command decides that here. */
#pragma once

#include "input/build.h"

/*
 * Fills in the counts of `build`: those with its binary's build id, or else those that were
 * recorded without one, under its name, and fit its code. Fails with FAILURE_MISSING if there are
 * neither.
 */
bool match_counts(const struct input *input, struct build *build, GError **error);

/* The one program, whatever its libraries, or else the one binary. */
bool match_only_program(const struct input *input, const struct counts **counts, GError **error);

/* Fails if they are of two architectures, as they can be if a build id was chosen by hand. */
bool match_machine(const struct counts *counts, const struct binary *binary, GError **error);
