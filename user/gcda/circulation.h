/* The cheapest change to whole counts that makes as much flow leave each node as enters it. */
#pragma once

#include <stdint.h>

#include "base/cleanup.h"

struct pipe {
	uint32_t from;
	uint32_t to;
	int64_t wanted;
	double cost_of_more; /* for each unit; neither is negative */
	double cost_of_less;
	int64_t flow; /* the result, which is not negative */
};

/* `pipes` is a GArray of struct pipe. */
void circulation_solve(GArray *pipes, uint32_t nodes);
