/* Which of the recorded binaries a command means, and where its file is. */
#pragma once

#include "binary/debug_search.h"
#include "counts/counts.h"

/* `sums` is what inputs_read() gives. All of these log why they fail. */

/* The one program, whatever its libraries, or else the one binary. */
int select_only_program(const GPtrArray *sums, const struct counts **counts);

/* Opens a --binary, and finds the counts with its build id, or those without one by name. */
int select_by_binary(const GPtrArray *sums, const char *path, const struct counts **counts,
		     struct binary **binary);

/*
 * Looks for the file with the build id of `counts`, at its recorded path and among the copies in
 * the output directories of `inputs`. NULL, without a message, if it is not there.
 */
struct binary *select_local_file(const struct counts *counts, const char *const *inputs);

/* Likewise, and then on debuginfod. If it is not `required`, finding none sets NULL. */
int select_recorded_file(const struct counts *counts, const char *const *inputs, bool required,
			 struct binary **binary);

/* Finds the binary's debug files: by `search`, and among the copies beside `inputs`. */
void select_debug_files(const struct debug_search *search, const char *const *inputs,
			struct binary *binary);
