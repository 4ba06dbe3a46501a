/* The links between anchors that have labels, and what a path along one costs. */
#pragma once

#include "gcda/puzzle.h"

void links_list(struct puzzle *puzzle);

/* For the paths from `label` of the link's source to all labels of its target. */
struct query link_query(const struct puzzle *puzzle, const struct link *link, struct label label);

/* What it costs to stay at one step, as the jumps that make up one test do. May be INFINITY. */
double link_cost_of_staying(const struct link *link, struct label from, struct label to);
