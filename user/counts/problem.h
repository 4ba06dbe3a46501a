/* Failures whose caller decides whether they are errors, warnings or nothing. */
#pragma once

#include <glib.h>

/*
 * Sets `*problem`, which the caller frees, and yields `error`. The text gives the cause and the
 * remedy, and reads on from the file's name: "is empty; ...".
 */
#define set_problem(problem, error, ...)                   \
	({                                                 \
		int problem_error = (error);               \
		*(problem) = g_strdup_printf(__VA_ARGS__); \
		problem_error;                             \
	})

#define REMEDY_COPY_AGAIN "copy it again from its source, or delete it"
