/* From builds to .gcda files. */
#pragma once

#include "export/export.h"
#include "gcda/gcda.h"

/* Fails if the counts hold no branches, or none of code that GCC compiled with debug info. */
bool export_gcda_source(const GPtrArray *builds, const struct export_options *options,
			const struct listener *listener, struct gcda_source **source,
			GError **error);

/* Whether these name directories. `output` may be NULL. Fails with FAILURE_USAGE. */
bool export_gcda_check(const char *graphs, const char *output, GError **error);

/*
 * Writes a .gcda file for each .gcno file below options->graphs: beside it, or at the same place
 * below `output`. Nothing is written if one of them cannot be read.
 */
bool export_gcda_tree(const GPtrArray *builds, const struct input_options *input,
		      const struct export_options *options, const char *output,
		      const struct listener *listener, GError **error);
