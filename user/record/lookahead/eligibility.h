/* Whether look-ahead can serve a recording. */
#pragma once

#include <glib.h>

#include "bpf/walk.h"

/*
 * NULL, or why not, as a clause that the caller frees. The targets are `pids`, a GArray of pid_t,
 * or else `command`. `frequency_hz` is 0 unless the rate is fixed.
 */
char *lookahead_find_obstacle(const GArray *pids, char *const *command, double frequency_hz,
			      const struct walk_limits *limits);
