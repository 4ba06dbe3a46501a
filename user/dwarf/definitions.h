/* The functions that a file's compilation units define, also those that were only ever inlined. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `name` is the unit's source file, as its compiler was given it. */
typedef bool unit_filter(void *context, const char *name);

/*
 * Adds to the string set `names` each name that a profile may have for a function of the chosen
 * units. `path` is a program, a library or an object. False if it has no debug info of its own.
 */
bool definitions_collect(const char *path, unit_filter *is_chosen, void *context,
			 GHashTable *names);
