/* Whether a file with a mapping's inode number really holds what was mapped. */
#pragma once

#include "broker/protocol.h"

enum route {
	ROUTE_MAP_FILES,
	ROUTE_TARGET_ROOT,
	ROUTE_OUR_ROOT,
};

/* `fd` is open for reading, and was found by `route`. */
bool identity_matches(int fd, const struct request *request, enum route route);
