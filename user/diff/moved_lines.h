/* The lines of a function whose shares differ most between two profiles. */
#pragma once

#include <jansson.h>

#include "diff/similarity.h"

/* The list "moved_lines" of docs/checking.md. The profiles that were compared must still exist. */
json_t *moved_lines_to_json(const struct similarity *similarity);
