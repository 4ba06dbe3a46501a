#include "base/json.h"
#include "base/text.h"
#include "diff/diff.h"

/* Less than this would be shown as 0.00%. */
#define LEAST_SHOWN_PERCENT 0.005

static void print_text(GString *out, const char *text, const char *after)
{
	g_autofree char *shown = text_printable(text);

	g_string_append_printf(out, "%s%s", shown, after);
}

static void print_side(GString *out, const char *title, const json_t *side)
{
	double functions = number_at(side, "functions");

	if (json_is_null(side))
		return;
	g_string_append_printf(out, "%s: ", title);
	print_text(out, text_at(side, "path"), " ");
	g_string_append_printf(out, "(%s, %.0f function%s)\n", text_at(side, "format"), functions,
			       plural(functions));
}

/* `rows` are in falling order of `key`. */
static void print_table(GString *out, const char *heading, const json_t *rows, const char *key,
			size_t top, void (*print_figures)(GString *out, const json_t *row))
{
	size_t count = 0;

	while (number_at(json_array_get(rows, count), key) >= LEAST_SHOWN_PERCENT)
		count++;
	if (!count || !top)
		return;
	g_string_append_printf(out, "\n%s\n", heading);
	for (size_t i = 0; i < MIN(count, top); i++) {
		print_figures(out, json_array_get(rows, i));
		print_text(out, text_at(json_array_get(rows, i), "name"), "\n");
	}
	if (count > top)
		g_string_append_printf(out, "  and %zu more; --top %zu shows all\n", count - top,
				       count);
}

static void print_change(GString *out, const json_t *function)
{
	double old = number_at(function, "old_percent"), new = number_at(function, "new_percent");

	g_string_append_printf(out, "%7.2f%% %7.2f%% %7.2f%% ",
			       number_at(function, "moved_percent"), old, new);
	if (old && new)
		g_string_append_printf(out, "%6.1f%%  ", number_at(function, "similarity_percent"));
	else
		g_string_append_printf(out, "%7s  ", old ? "gone" : "new");
}

static void print_stale(GString *out, const json_t *function)
{
	g_string_append_printf(out, "%7.2f%%  %-7s  ", number_at(function, "stale_percent"),
			       text_at(function, "reason"));
}

static void print_match(GString *out, const json_t *match, size_t top)
{
	const json_t *binaries = json_object_get(match, "binaries");

	g_string_append_printf(
		out, "\nMatch: %.2f%% of the old counts are on lines that are still in place in ",
		number_at(match, "lines_percent"));
	for (size_t i = 0, count = json_array_size(binaries); i < count; i++)
		print_text(out, json_string_value(json_array_get(binaries, i)),
			   i + 1 < count ? ", " : "\n");
	g_string_append_printf(out, "       %.2f%% are in functions that still exist\n",
			       number_at(match, "functions_percent"));
	print_table(out, "   Stale  Why      Function", json_object_get(match, "stale"),
		    "stale_percent", top, print_stale);
}

GString *diff_to_text(const json_t *diff, size_t top)
{
	GString *out = g_string_new(NULL);

	print_side(out, "Old", json_object_get(diff, "old"));
	print_side(out, "New", json_object_get(diff, "new"));
	if (!json_is_null(json_object_get(diff, "new"))) {
		g_string_append_printf(
			out, "\nSimilarity: %.2f%%%s\n", number_at(diff, "similarity_percent"),
			is_true_at(diff, "by_line")
				? " (by whole lines: the profiles are for different compilers)"
				: "");
		print_table(out, "   Moved      Old      New   Alike  Function",
			    json_object_get(diff, "functions"), "moved_percent", top, print_change);
	}
	if (!json_is_null(json_object_get(diff, "match")))
		print_match(out, json_object_get(diff, "match"), top);
	return out;
}
