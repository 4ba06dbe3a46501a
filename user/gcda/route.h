/* The path that a link takes from one label of its source, once the labels are chosen. */
#pragma once

#include "gcda/puzzle.h"

struct route {
	struct label from;
	struct label to; /* without a state if the path has an open end */
	struct path path;
};

struct route route_find(const struct puzzle *puzzle, const struct link *link, struct label from);

/* Adds to what was seen on its ways. */
void route_credit(const struct puzzle *puzzle, const struct link *link, const struct route *route,
		  double count);
