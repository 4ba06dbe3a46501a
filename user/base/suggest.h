/* The name that a mistyped one was probably meant to be. */
#pragma once

#include <stddef.h>

struct suggestion {
	const char *typed;
	const char *best; /* NULL while no name has been near enough */
	size_t edits;
};

/* Of equally near names, the first stays. */
void suggestion_consider(struct suggestion *suggestion, const char *name);
