/* Where the lines of a recorded binary stand in the source that is being compiled. */
#pragma once

#include "gimple/unit.h"

/* Also sets which of the unit's graphs are edited, and which of their steps are new. */
struct drift *drift_create(const struct sketch *recorded, struct gimple_unit *unit);
void drift_destroy(struct drift *drift);
DEFINE_AUTO_PTR(drift)

/* 0 if its statement is gone, or in a file that the unit does not use. */
uint64_t drift_follow(const struct drift *drift, uint64_t recorded_place);
