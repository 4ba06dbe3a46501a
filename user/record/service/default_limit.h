/*
 * The bound on an output directory for which the user has set none. It comes into force only when
 * the directory is nearly full, so until then nothing is removed, by this recorder or another.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* It starts as all zeros. */
struct default_limit {
	uint64_t max_bytes; /* 0 until the directory has been measured */
	bool is_in_force;
};

/* Takes the directory's latest size, or 0. True, with a warning, when the limit comes into force.
 */
bool default_limit_update(struct default_limit *limit, uint64_t bytes);
