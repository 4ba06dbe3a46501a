/* Merging inputs into a store. docs/exporting.md gives the rules. */
#pragma once

#include "input/options.h"

/* Whenever it stops, the directory holds each of its earlier parts. */
bool merge_run(const struct input_options *options, const char *directory,
	       const struct listener *listener, GError **error);
