/* A build of the output directory, other than the one that is being refreshed. */
#pragma once

#include "input/build.h"
#include "store/store.h"

/* NULL if its counts are gone. Its binary is our copy, or the file at its path, or NULL. */
struct build *stored_build_open(const struct store *store, const char *build_id);
