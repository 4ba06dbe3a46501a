/* Moving one binary's counts onto a unit's graphs. */
#pragma once

#include "gcda/sampled.h"
#include "gimple/unit.h"

/*
 * Executions of the branches, calls and returns of the functions that the unit has. Other functions
 * of its source file may be in another unit, which is compiled with other macros.
 */
struct observation {
	double all;
	double aligned;
};

/* Adds to the ways of each function that fits its recorded code, and to `observation`. */
void observe_unit(struct gimple_unit *unit, const struct sampled *sampled,
		  struct observation *observation);
