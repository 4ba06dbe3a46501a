#include "base/json.h"
#include "base/text.h"
#include "base/wording.h"
#include "diff/diff.h"
#include "diff/match_view.h"
#include "diff/rows.h"

static void print_side(GString *out, const char *title, const json_t *side)
{
	double functions = number_at(side, "functions");

	if (json_is_null(side))
		return;
	g_string_append_printf(out, "%s: ", title);
	diff_print_text(out, text_at(side, "path"), " ");
	g_string_append_printf(out, "(%s, %.0f function%s), ", text_at(side, "format"), functions,
			       plural(functions));
	if (!has_number(side, "samples"))
		g_string_append(out, "samples and noise unknown\n");
	else
		g_string_append_printf(
			out, "%s samples, noise %s\n",
			words_for_count(number_at(side, "samples")).text,
			has_number(side, "noise_percent")
				? words_for_share(number_at(side, "noise_percent") / 100).text
				: "unknown");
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
		diff_print_table(out, "   Moved      Old      New   Alike  Function",
				 json_object_get(diff, "functions"), "moved_percent", top,
				 print_change);
	}
	if (!json_is_null(json_object_get(diff, "match")))
		match_print(out, json_object_get(diff, "match"), is_true_at(diff, "probes"), top);
	g_string_append_printf(out, "\nAdvice: %s\n",
			       text_at(json_object_get(diff, "advice"), "message"));
	return out;
}
