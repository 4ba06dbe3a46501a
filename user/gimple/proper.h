/*
 * A run of GCC's compiler proper, cc1 or cc1plus. Unlike the driver, it has one source file, and
 * its arguments tell the name by which GCC knows the unit's static functions and finds its counts.
 */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

struct proper {
	const char *program;
	char *const *arguments;
	char *const *environment;
	const char *directory;
};

bool proper_is_program(const char *path);

/* As it is spelled there. NULL unless the run makes code of one regular file. */
const char *proper_source(const struct proper *proper);

/*
 * Runs it up to the moment when it would apply the counts. It writes only the dump and the .gcno
 * file, whose paths must be absolute. It inherits our descriptors.
 */
bool proper_write_graphs(const struct proper *proper, const char *dump_path, const char *notes_path,
			 GError **error);

/*
 * Appends copies of the flags that make it read a .gcda file below `directory`, which is absolute.
 * Returns that file's path, which the caller frees.
 */
char *proper_add_use_flags(const struct proper *proper, const char *directory, GPtrArray *flags);
