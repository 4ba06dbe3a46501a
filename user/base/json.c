#include "base/json.h"

static int append(const char *bytes, size_t size, void *text)
{
	g_string_append_len(text, bytes, (gssize)size);
	return 0;
}

GString *json_write(const json_t *json, enum json_style style)
{
	static const size_t flags[] = {
		[JSON_FOR_OUTPUT] = JSON_INDENT(1) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(7),
		[JSON_FOR_FILE] = JSON_INDENT(2) | JSON_REAL_PRECISION(12),
		[JSON_COMPACTED] = JSON_COMPACT | JSON_REAL_PRECISION(6),
	};
	GString *text = g_string_new(NULL);

	json_dump_callback(json, append, text, flags[style]);
	return g_string_append_c(text, '\n');
}
