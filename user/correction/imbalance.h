/* The check for bias: in true counts, each call is made as often as it is returned from. */
#pragma once

#include "correction/sightings.h"

/*
 * Over all calls, the differences between those two counts, as a share of their sum; 0 if there are
 * no calls. What chance alone adds is left out, by means of `half`: one half of the same samples.
 */
double imbalance_measure(const struct sightings *all, const struct sightings *half);
