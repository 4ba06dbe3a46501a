#include <string.h>

#include "base/log.h"
#include "compare/diff.h"

/* Less than this would be shown as 0.00%. */
#define LEAST_SHOWN_PERCENT 0.005

static double number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static const char *string(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static void print_text(FILE *out, const char *text, const char *after)
{
	g_autofree char *shown = log_printable(text);

	fprintf(out, "%s%s", shown, after);
}

static void print_side(FILE *out, const char *title, const json_t *side)
{
	double functions = number(side, "functions");

	if (json_is_null(side))
		return;
	fprintf(out, "%s: ", title);
	print_text(out, string(side, "path"), " ");
	fprintf(out, "(%s, %.0f function%s)\n", string(side, "format"), functions,
		functions == 1 ? "" : "s");
}

/* `rows` are in falling order of `key`. */
static void print_table(FILE *out, const char *heading, const json_t *rows, const char *key,
			size_t top, void (*print_figures)(FILE *out, const json_t *row))
{
	size_t count = 0;

	while (number(json_array_get(rows, count), key) >= LEAST_SHOWN_PERCENT)
		count++;
	if (!count || !top)
		return;
	fprintf(out, "\n%s\n", heading);
	for (size_t i = 0; i < MIN(count, top); i++) {
		print_figures(out, json_array_get(rows, i));
		print_text(out, string(json_array_get(rows, i), "name"), "\n");
	}
	if (count > top)
		fprintf(out, "  and %zu more; --top %zu shows all\n", count - top, count);
}

static void print_change(FILE *out, const json_t *function)
{
	double old = number(function, "old_percent"), new = number(function, "new_percent");

	fprintf(out, "%7.2f%% %7.2f%% %7.2f%% ", number(function, "moved_percent"), old, new);
	if (old && new)
		fprintf(out, "%6.1f%%  ", number(function, "similarity_percent"));
	else
		fprintf(out, "%7s  ", old ? "gone" : "new");
}

static void print_stale(FILE *out, const json_t *function)
{
	fprintf(out, "%7.2f%%  %-7s  ", number(function, "stale_percent"),
		string(function, "reason"));
}

static void print_match(FILE *out, const json_t *match, size_t top)
{
	const json_t *binaries = json_object_get(match, "binaries");

	fprintf(out, "\nMatch: %.2f%% of the old counts are on lines that are still in place in ",
		number(match, "lines_percent"));
	for (size_t i = 0, count = json_array_size(binaries); i < count; i++)
		print_text(out, json_string_value(json_array_get(binaries, i)),
			   i + 1 < count ? ", " : "\n");
	fprintf(out, "       %.2f%% are in functions that still exist\n",
		number(match, "functions_percent"));
	print_table(out, "   Stale  Why      Function", json_object_get(match, "stale"),
		    "stale_percent", top, print_stale);
}

void diff_print(const json_t *diff, size_t top, FILE *out)
{
	print_side(out, "Old", json_object_get(diff, "old"));
	print_side(out, "New", json_object_get(diff, "new"));
	if (!json_is_null(json_object_get(diff, "new"))) {
		fprintf(out, "\nSimilarity: %.2f%%%s\n", number(diff, "similarity_percent"),
			json_is_true(json_object_get(diff, "by_line"))
				? " (by whole lines: the profiles are for different compilers)"
				: "");
		print_table(out, "   Moved      Old      New   Alike  Function",
			    json_object_get(diff, "functions"), "moved_percent", top, print_change);
	}
	if (!json_is_null(json_object_get(diff, "match")))
		print_match(out, json_object_get(diff, "match"), top);
}
