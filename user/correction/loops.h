/*
 * A loop's odds say that it has as many rounds as walks saw for each exit. If walks start or end in
 * it, they see its exits more or less often than its entries, and its rounds in between. So for a
 * loop that always has about the same number of rounds, the mean of both is the fairer divisor.
 */
#pragma once

#include "correction/network.h"

/* Moves the sightings of each loop's exits towards those of its entries. */
void loops_even_out(struct network *network);
