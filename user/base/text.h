/* Text that comes from anywhere. The caller frees each string that it gets. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `text` with everything escaped that a terminal would not show as text. */
char *text_printable(const char *text);

/* In a function whose `format` is followed by `...`: the formatted text. */
#define FORMAT_ARGUMENTS(format)                                       \
	({                                                             \
		va_list arguments;                                     \
		va_start(arguments, format);                           \
		char *formatted = g_strdup_vprintf(format, arguments); \
		va_end(arguments);                                     \
		formatted;                                             \
	})

#define PRINTABLE_ARGUMENTS(format)                                    \
	({                                                             \
		g_autofree char *unescaped = FORMAT_ARGUMENTS(format); \
		text_printable(unescaped);                             \
	})

/* Two lower-case digits for each byte. */
char *hex_encode(const void *bytes, size_t size);

static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

/* Orders an array of strings. */
int strings_compare(const void *a, const void *b);

/* False for NULL, and for names that no compiler writes and that would break a text profile. */
bool is_function_name(const char *name);
