/* Whether look-ahead can serve a recording. */
#pragma once

#include "base/error.h"
#include "bpf/walk.h"

/*
 * Fails with FAILURE_UNSUPPORTED, and a clause that says why not. The targets are `pids`, a GArray
 * of pid_t, or else `command`. `frequency_hz` is 0 unless the rate is fixed.
 */
bool lookahead_check(const GArray *pids, char *const *command, double frequency_hz,
		     const struct walk_limits *limits, GError **error);
