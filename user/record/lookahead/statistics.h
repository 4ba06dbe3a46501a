/* What struct walk_statistics tells. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "bpf/walk.h"

/* As in status.json. */
const char *walk_end_name(enum walk_end end);

/* The `walks` object of status.json. */
json_t *walk_statistics_to_json(const struct walk_statistics *statistics);
