/* The inside of a .spgo file's two blocks. Failures are clauses that say what is wrong. */
#pragma once

#include "counts/counts.h"

/* Appends to both blocks. NULL on success. */
const char *sections_encode(const struct counts *counts, GByteArray *metadata, GByteArray *body);

/* Fills a new, empty `counts`. Without a `body` its strata get no edges. NULL on success. */
const char *sections_decode(GBytes *metadata, GBytes *body, struct counts *counts);
