/* Time in whole steps, so that counts age alike whether or not they were merged. */
#pragma once

#include "base/clock.h"

/* A merge sums the parts that end on one UTC day. */
#define NS_PER_DAY (NS_PER_SECOND * 24 * 3600)

/* The start of the moment's step: a day, or less if the half-life is. 0 without a half-life. */
uint64_t ageing_step_start(uint64_t half_life_ns, int64_t unix_ns);

/* A half for each half-life between the steps of the two moments. The same on every machine. */
double ageing_factor(uint64_t half_life_ns, int64_t unix_ns, int64_t newest_unix_ns);
