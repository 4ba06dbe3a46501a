/* A function's source text, with the counts of its lines. */
#pragma once

#include <jansson.h>

#include "report/source_check.h"

/* Finds and keeps source files. `directories` hold moved ones, and outlive it; NULL reads none. */
struct sources *sources_create(const GPtrArray *directories);
void sources_destroy(struct sources *sources);
DEFINE_AUTO_PTR(sources)

/* A function's "source", as in docs/checking.md. A weight times `scale` is a share. */
json_t *listing_create(struct sources *sources, const struct provenance *provenance,
		       const struct routine *routine, double scale);
