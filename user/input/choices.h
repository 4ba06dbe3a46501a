/* What a set of files holds, for a user whose selection matched none of it. */
#pragma once

#include "store/catalog.h"

/* Lists the times, binaries, labels and CPU models of at least one struct catalog_entry. */
void choices_add_to_error(const GPtrArray *entries, GError **error);

/* As in 2026-03-01T14:00:00Z, which --since reads. The caller frees it. */
char *unix_ns_text(int64_t unix_ns);
