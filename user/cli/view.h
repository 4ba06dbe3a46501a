/* How `report` and `diff` show their result: as text, as JSON or as a page. */
#pragma once

#include <jansson.h>

#include "input/options.h"

struct view {
	bool json;
	const char *html; /* the page's path, or NULL */
	uint64_t rows;	  /* of each table of the text */
};

/* Fails with FAILURE_USAGE. */
bool view_check(const struct view *view, const struct input_options *input, GError **error);

bool view_show(const struct view *view, const json_t *result,
	       GString *(*as_text)(const json_t *, size_t rows),
	       GString *(*as_html)(const json_t *), GError **error);
