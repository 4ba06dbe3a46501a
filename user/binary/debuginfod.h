/* Files by build id, from the servers in DEBUGINFOD_URLS. Without it, nothing is asked. */
#pragma once

#include "base/listener.h"

enum debuginfod_kind {
	DEBUGINFOD_DEBUG_INFO,
	DEBUGINFOD_EXECUTABLE,
};

/*
 * The file's path in the client's cache, which the caller frees and checks; or NULL. Warns of
 * any failure other than that no server has the file.
 */
char *debuginfod_fetch(enum debuginfod_kind kind, const char *build_id,
		       const struct listener *listener);
