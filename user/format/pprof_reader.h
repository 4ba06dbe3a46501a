/* As much of a pprof profile, in gzip or not, as it takes to know one and check its names. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Looks only at the start. */
bool pprof_is_likely(GBytes *bytes);

/* The names of its functions, or NULL if it is damaged or has none. The caller frees the array. */
GPtrArray *pprof_read_names(GBytes *bytes, bool *has_start_lines);
