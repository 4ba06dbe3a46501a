#include "base/text.h"

#include <string.h>

char *text_printable(const char *text)
{
	GString *shown = g_string_new(NULL);

	while (*text) {
		gunichar character = g_utf8_get_char_validated(text, -1);

		if (g_unichar_validate(character) && g_unichar_isprint(character)) {
			g_string_append_unichar(shown, character);
			text = g_utf8_next_char(text);
		} else {
			g_string_append_printf(shown, "\\x%02x", (unsigned char)*text++);
		}
	}
	return g_string_free(shown, false);
}

char *hex_encode(const void *bytes, size_t size)
{
	GString *hex = g_string_sized_new(2 * size);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(hex, "%02x", ((const guint8 *)bytes)[i]);
	return g_string_free(hex, false);
}

int strings_compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

#define MAX_NAME_BYTES (1 << 20)

bool is_function_name(const char *name)
{
	if (!name || !*name)
		return false;
	for (size_t i = 0; name[i]; i++) {
		if (i == MAX_NAME_BYTES || g_ascii_iscntrl(name[i]))
			return false;
	}
	return true;
}
