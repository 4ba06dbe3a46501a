/* Pages that need nothing but themselves. Their scripts make them of the JSON that they hold. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "input/options.h"

/* Refuses, with the remedy, a FILE for --html that is not ours to replace. NULL passes. */
int html_check_path(const struct reading *reading, const char *path);

GBytes *report_as_html(const json_t *report);

/* Writes the page of what `diff --json` prints. Logs why it fails. */
int diff_write_html(const json_t *diff, const char *path);
