/* Finding vmlinux and modules by their build ids. docs/guides/kernel.md lists the places. */
#pragma once

#include "binary/debug_search.h"

/*
 * As binary_consider(), for each file that may be that build, unless `*best` has debug info
 * already. `kernel_path` is one of binary/kernel.h. It asks no server.
 */
void kernel_search_run(const struct debug_search *search, const char *kernel_path,
		       const char *build_id, struct binary **best);

/* Says that it was not found, and what to do. Yields false. */
bool kernel_search_explain(const char *kernel_path, const char *build_id, enum failure failure,
			   GError **error);
