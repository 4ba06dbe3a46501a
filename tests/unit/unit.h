/* cmocka, with the headers that it needs first, and a way to see why a call failed. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

static G_GNUC_UNUSED char last_error[1024];

/* Calls a function whose last argument is its error, and keeps the message of that. */
#define try_call(function, ...)                                                                   \
	({                                                                                        \
		g_autoptr(GError) call_error = NULL;                                              \
		bool succeeded = function(__VA_ARGS__, &call_error);                              \
		g_strlcpy(last_error, call_error ? call_error->message : "", sizeof(last_error)); \
		succeeded;                                                                        \
	})

#define assert_error_has(part) assert_non_null(strstr(last_error, (part)))

/* Under tests/run-emulated. */
#define skip_if_emulated(reason)                         \
	do {                                             \
		if (g_getenv("EMULATED")) {              \
			print_message("# %s\n", reason); \
			skip();                          \
		}                                        \
	} while (0)
