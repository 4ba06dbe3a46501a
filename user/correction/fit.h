/* The flow through a network that is conserved, and best agrees with what the walks saw. */
#pragma once

#include "correction/network.h"

/*
 * Sets `flow` and `odds` in each struct node. The higher the raw counts' `imbalance`, the further
 * it strays from them. False if no such flow was found.
 */
bool fit_flow(struct network *network, double imbalance);
