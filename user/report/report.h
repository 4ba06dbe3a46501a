/* From INPUT operands to the JSON object of a report. */
#pragma once

#include <jansson.h>

#include "input/options.h"

struct report_options {
	const char *function; /* to show line by line; or NULL */
	GPtrArray *source_directories;
	bool no_source;
	bool is_for_page; /* which has source for many functions, and fewer branches */
	bool has_timeline;
};

/* Adds the keys of docs/checking.md to `report`. */
bool report_create(const struct input_options *input_options, const struct report_options *options,
		   const struct listener *listener, json_t *report, GError **error);
