#include "diff/rows.h"

#include <math.h>

#include "base/demangle.h"
#include "base/text.h"

/* Less than this would be shown as 0.00%. */
#define LEAST_SHOWN_PERCENT 0.005

/* Rounded, so that a threshold of 100 is met by equal profiles, whatever the order of the sums. */
double diff_percent(double share)
{
	return round(share * 1e6) / 1e4;
}

json_t *diff_function_to_json(const char *symbol, json_t *figures)
{
	g_autofree char *name = demangle(symbol);
	json_t *function =
		json_pack("{s:o, s:o}", "name", json_text(name), "symbol", json_text(symbol));

	json_object_update_new(function, figures);
	return function;
}

void diff_print_text(GString *out, const char *text, const char *after)
{
	g_autofree char *shown = text_printable(text);

	g_string_append_printf(out, "%s%s", shown, after);
}

/* By bisection, since packed rows are slow to read. */
static size_t count_visible(const json_t *rows, const char *key)
{
	size_t low = 0, high = json_array_size(rows);

	while (low < high) {
		size_t middle = (low + high) / 2;
		json_auto_t *row = json_row_at(rows, middle);

		if (number_at(row, key) >= LEAST_SHOWN_PERCENT)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* `rows` are in falling order of `key`. */
void diff_print_table(GString *out, const char *heading, const json_t *rows, const char *key,
		      size_t top, void (*print_figures)(GString *out, const json_t *row))
{
	size_t count = count_visible(rows, key);

	if (!count || !top)
		return;
	g_string_append_printf(out, "\n%s\n", heading);
	for (size_t i = 0; i < MIN(count, top); i++) {
		json_auto_t *row = json_row_at(rows, i);

		print_figures(out, row);
		diff_print_text(out, text_at(row, "name"), "\n");
	}
	if (count > top)
		g_string_append_printf(out, "  and %zu more; --top %zu shows all\n", count - top,
				       count);
}
