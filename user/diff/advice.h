/* How well each side of a diff was sampled, and so whether to replace the old profile. */
#pragma once

#include "diff/diff.h"

/* Adds "samples" and "noise_percent" to the side's object. */
void advice_describe_sampling(const struct diff_side *side, json_t *object);

/* The object "advice" of docs/checking.md, from the rest of the diff. */
json_t *advice_create(const json_t *diff);
