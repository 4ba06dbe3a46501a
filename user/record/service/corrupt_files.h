/* The damaged files in the store that the recorder's children have met. */
#pragma once

#include <glib.h>
#include <jansson.h>

/* In a child: a store's table, for its report. */
json_t *corrupt_files_to_json(GHashTable *damaged);

/* In the recorder. Warns of each file in a child's report that is not yet `known`. */
void corrupt_files_take(GHashTable *known, json_t *reported);

/* Forgets the files that have since been moved or replaced. */
void corrupt_files_forget_mended(GHashTable *known);
