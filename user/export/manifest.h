/* The JSON that says what a profile was made of. docs/exporting.md lists its keys. */
#pragma once

#include <jansson.h>

#include "export/export.h"
#include "input/options.h"
#include "store/profiles.h"

/* It holds nothing of the machine, the clock or the directory that the profile was made in. */
GString *manifest_create(const struct export_result *result, const struct export_options *options,
			 const struct input_options *input);

bool starts_like_manifest(GBytes *start);

/* The one beside the profile, or beside what it links to, if it describes these bytes. Or NULL. */
json_t *manifest_find(const char *profile_path);
