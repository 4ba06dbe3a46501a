#include "base/json.h"

#include <string.h>

#define OUTPUT_FLAGS (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(7))

static int append(const char *bytes, size_t size, void *text)
{
	g_string_append_len(text, bytes, (gssize)size);
	return 0;
}

GString *json_write(const json_t *json, enum json_style style)
{
	static const size_t flags[] = {
		[JSON_FOR_OUTPUT] = JSON_INDENT(1) | OUTPUT_FLAGS,
		[JSON_FOR_FILE] = JSON_INDENT(2) | JSON_REAL_PRECISION(12),
		[JSON_COMPACTED] = JSON_COMPACT | JSON_REAL_PRECISION(6),
	};
	GString *text = g_string_new(NULL);

	json_dump_callback(json, append, text, flags[style]);
	return g_string_append_c(text, '\n');
}

json_t *json_pack_row(json_t *row)
{
	g_autoptr(GString) text = g_string_new(NULL);

	json_dump_callback(row, append, text, OUTPUT_FLAGS);
	json_decref(row);
	return json_stringn_nocheck(text->str, text->len);
}

json_t *json_row_at(const json_t *rows, size_t index)
{
	json_t *row = json_array_get(rows, index);

	return json_is_string(row) ? json_loads(json_string_value(row), 0, NULL) : json_incref(row);
}

GString *json_write_with_rows(const json_t *object, const char *key)
{
	json_auto_t *others = json_copy((json_t *)object);

	json_object_del(others, key);

	GString *text = json_write(others, JSON_FOR_OUTPUT);

	g_string_truncate(text, text->len - strlen("\n}\n"));
	g_string_append_printf(text, ",\n \"%s\": [", key);
	member_for_each(row, object, key)
		g_string_append(g_string_append(text, row_index ? ",\n  " : "\n  "),
				json_string_value(row));
	return g_string_append(text, "\n ]\n}\n");
}
