/* Build ids as perf.data has them: cut or padded to 20 bytes, or missing. All are in hex. */
#pragma once

#include <stdbool.h>

/* Whether `recorded` is `actual`, or what perf makes of it. */
bool build_id_matches(const char *recorded, const char *actual);

/* The id for a file of which only a description is known. The caller frees it. */
char *build_id_stand_in(const char *description);
bool build_id_is_stand_in(const char *build_id);
