/* How a binary's samples grew, and its error shrank, from one stored file to the next. */
#pragma once

#include <jansson.h>

#include "counts/counts.h"

/* The "timeline" of docs/checking.md, for the files among the operands `names` that went into
 * `sum`. */
json_t *timeline_create(const GPtrArray *names, const struct counts *sum);
