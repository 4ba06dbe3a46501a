/* The JSON that says what a profile was made of. docs/exporting.md lists its keys. */
#pragma once

#include "export/export.h"
#include "input/options.h"

#define MANIFEST_SUFFIX ".manifest.json"

/* It holds nothing of the machine, the clock or the directory that the profile was made in. */
GBytes *manifest_create(const struct exported *exported, const struct export_options *options,
			const struct reading *reading);

bool starts_like_manifest(GBytes *start);
