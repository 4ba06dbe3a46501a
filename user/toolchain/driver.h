/* Recognizing the program that a build calls as its compiler, and asking it which one it is. */
#pragma once

#include "dwarf/compiler.h"
#include "process/newborn.h"

struct driver {
	struct compiler compiler; /* of kind COMPILER_UNKNOWN if it is none of ours */
	bool is_for_linux;
};

/* Runs it once. `directory` and `environment` may be NULL for our own. Fails if it cannot run. */
bool driver_ask(const char *command, const char *directory, char **environment,
		struct driver *driver, GError **error);

/* Fails if its release takes none of our profiles. */
bool driver_check_release(const struct driver *driver, const char *command, GError **error);

/*
 * The compiler that a process is, or stands in for as ccache does; or NULL. `*index` becomes that
 * of the argument which names it. `known` is a string map that keeps and frees the answers.
 */
const struct driver *driver_of_process(GHashTable *known, const struct newborn *newborn,
				       unsigned int *index);
