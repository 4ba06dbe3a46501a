/* Pages that need nothing but themselves. Their scripts make them of the JSON that they hold. */
#pragma once

#include <jansson.h>

#include "input/options.h"

/* Refuses, with the remedy, a FILE for --html that is not ours to replace. NULL passes. */
bool html_check_path(const struct input_options *input, const char *path, GError **error);

GString *report_as_html(const json_t *report);

GString *diff_as_html(const json_t *diff);
