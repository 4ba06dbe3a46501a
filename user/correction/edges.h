/* From the flow through blocks back to edges, the form that every reader of counts takes. */
#pragma once

#include "correction/network.h"

/*
 * A GArray of struct weighted_edge at file offsets, in no order. Their counts add up to about
 * `total`. Sorts the network's transfers.
 */
GArray *edges_of_network(struct network *network, const GArray *blocks, const GArray *segments,
			 uint64_t total);
