/* cmocka, with the headers that it needs first, and a way to see what was logged. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/log.h"

static char last_logged[1024];

static inline void keep_last_logged(enum log_level level, const char *message, void *context)
{
	g_strlcpy(last_logged, message, sizeof(last_logged));
}

#define assert_logged(part) assert_non_null(strstr(last_logged, (part)))
