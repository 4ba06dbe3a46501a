/* Merging inputs into the store of an output directory. docs/exporting.md gives the rules. */
#pragma once

#include "input/search.h"

/* What the directory holds afterwards. */
struct merge_totals {
	size_t builds;
	size_t files;
	size_t parts;
};

/* Logs why it fails. Whenever it stops, the directory holds each of its earlier parts. */
int counts_merge(const struct inputs *inputs, const char *directory, struct merge_totals *totals);
