/* Which of an input's builds go into a profile. */
#pragma once

#include "export/options.h"
#include "input/build.h"

/* At least one struct build, in an array that owns them. */
bool export_choose_builds(const struct input *input, const struct export_options *options,
			  GPtrArray **result, GError **error);

/* Whether `path` is the binary of one of them, or a debug file of that. */
bool builds_use_file(const GPtrArray *builds, const char *path);

/* Puts the newest first, among those from the index `first` on. */
void builds_sort_from(GPtrArray *builds, unsigned int first);
