/* Keeping a store within --keep and --max-size. */
#pragma once

#include "store/limits.h"

struct retention_result {
	uint64_t bytes;		/* that remain */
	uint64_t removed_parts; /* files of counts */
	bool is_held_back;	/* by another recorder's wider limits */
};

/*
 * Removes the oldest counts and status files, and with a build's last counts all that was derived
 * from them. Spares whatever a recorder has claimed or its limits would keep, and damaged counts,
 * which it notes. Without limits it only measures. During a merge
 * it does nothing, and all in the result is 0.
 */
struct retention_result retention_apply(const struct store *store,
					const struct retention_limits *limits);
