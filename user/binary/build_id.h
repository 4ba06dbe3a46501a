/* Build ids as perf.data has them: cut or padded to 20 bytes, or missing. All are in hex. */
#pragma once

#include "binary/binary.h"

#define STAND_IN_PREFIX "00000000"

/* Whether `recorded` is `actual`, or what perf makes of it. */
bool build_id_matches(const char *recorded, const char *actual);

/* What every id that matches `actual` starts with. The caller frees it. */
char *build_id_stem(const char *actual);

/* The id for a file of which only a description is known. The caller frees it. */
char *build_id_stand_in(const char *description);
bool build_id_is_stand_in(const char *build_id);

/*
 * Puts the file in the place of `*best`, which may be NULL, if it has this build id and is larger.
 * Of two such files, the larger is the one that was not stripped. `path` may be NULL.
 */
void binary_consider(const char *path, const char *build_id, struct binary **best);
