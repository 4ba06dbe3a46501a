/* Rows about functions, in the JSON of `diff` and on a terminal. */
#pragma once

#include "base/json.h"

double diff_percent(double share);

/* Takes `figures`, an object, and adds the function's names. */
json_t *diff_function_to_json(const char *symbol, json_t *figures);

void diff_print_text(GString *out, const char *text, const char *after);
void diff_print_table(GString *out, const char *heading, const json_t *rows, const char *key,
		      size_t top, void (*print_figures)(GString *out, const json_t *row));
