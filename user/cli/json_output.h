/* The output of --json. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "base/output_file.h"

/* Writes ASCII, so that no name can steer a terminal. Logs why it fails. */
static inline int output_json(const json_t *json)
{
	g_autofree char *text =
		json_dumps(json, JSON_INDENT(1) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(7));
	g_autoptr(GBytes) line =
		g_string_free_to_bytes(g_string_append_c(g_string_new(text), '\n'));

	return output_write(NULL, line);
}
