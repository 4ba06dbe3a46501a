/* The builds that go into an exported profile, each with its file and debug info. */
#pragma once

#include "export/request.h"

/*
 * At least one struct export_source, in an array that owns their binaries. `sums` is what
 * reading_sum() gave, and must outlive it. Logs why it fails.
 */
int export_sources_find(const struct export_request *request, const GPtrArray *sums,
			GArray **sources);

bool export_source_has_debug_file(const struct export_source *source, const char *path);
