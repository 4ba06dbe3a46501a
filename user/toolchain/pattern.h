/* Each argument of each compile meets several patterns, so a pattern is compiled only once. */
#pragma once

#include <glib.h>

#define MATCHES(pattern, text)                                                                    \
	({                                                                                        \
		static GRegex *compiled;                                                          \
		if (g_once_init_enter(&compiled))                                                 \
			g_once_init_leave(&compiled, g_regex_new(pattern, G_REGEX_RAW, 0, NULL)); \
		g_regex_match(compiled, text, 0, NULL);                                           \
	})
