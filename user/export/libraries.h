/* Which shared libraries were built with a program, and so belong in its profile. */
#pragma once

#include "binary/binary.h"

/* Whether it is the C library, or another that comes with a compiler. */
bool library_is_runtime(const char *path);

/* The base name without a library's version, as libz.so for libz.so.1.3. The caller frees it. */
char *library_lasting_name(const char *path);

/* Paths are those under which the files ran. This is quick, and rules out most of the system's.
 * `library` is NULL if it is not at hand. */
bool library_may_belong(const char *program_path, const char *library_path,
			const struct binary *library);

/* For one that may. Both have had their debug files searched for. */
bool library_belongs(const char *program_path, const struct binary *program,
		     const char *library_path, const struct binary *library);
