/* Ids as text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Two lower-case digits for each byte. The caller frees it. */
static inline char *hex_encode(const void *bytes, size_t size)
{
	GString *hex = g_string_sized_new(2 * size);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(hex, "%02x", ((const guint8 *)bytes)[i]);
	return g_string_free(hex, false);
}
