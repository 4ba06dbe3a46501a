/* Copies of one perf recording that came to differ in their build id or their run id. */
#pragma once

#include "store/catalog.h"

/*
 * Removes from `entries`, which does not own them, those whose counts another one holds.
 * catalog_choose() does the rest, within each build.
 */
void repeats_drop(GPtrArray *entries);
