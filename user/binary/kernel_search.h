/* Finding vmlinux and modules by their build ids. docs/guides/kernel.md lists the places. */
#pragma once

#include "binary/debug_search.h"

/*
 * The file of that build, with its debug info if any has that; or NULL. `kernel_path` is one of
 * binary/kernel.h. Of `search` it takes the files and the directories. It asks no server.
 */
struct binary *kernel_search_run(const struct debug_search *search, const char *kernel_path,
				 const char *build_id);

/* Says that it was not found, and what to do. Yields false. */
bool kernel_search_explain(const char *kernel_path, const char *build_id, enum failure failure,
			   GError **error);
