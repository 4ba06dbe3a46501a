#include "diff/match_view.h"

#include "diff/match.h"
#include "diff/rows.h"

json_t *match_to_json(const struct diff *diff)
{
	auto_ptr(match) match =
		match_create(diff->old.file->profile, json_object_get(diff->old.manifest, "shapes"),
			     diff->outline, diff->binary_paths);
	json_t *binaries = json_array(), *stale = json_array();

	for (unsigned int i = 0; i < diff->binary_paths->len; i++)
		json_array_append_new(binaries, json_text(diff->binary_paths->pdata[i]));
	array_for_each(const struct stale_function, function, match->stale) {
		json_t *figures = json_pack("{s:s, s:f}", "reason",
					    function->is_missing ? "missing" : "changed",
					    "stale_percent", diff_percent(function->share));

		json_array_append_new(stale, diff_function_to_json(function->name, figures));
	}
	return json_pack("{s:o, s:f, s:f, s:f, s:f, s:o}", "binaries", binaries,
			 "functions_percent", diff_percent(match->functions), "lines_percent",
			 diff_percent(match->lines), "unknown_percent",
			 diff_percent(match->unknown), "elsewhere_percent",
			 diff_percent(match->elsewhere), "stale", stale);
}

bool match_is_partial(const json_t *match)
{
	return number_at(match, "elsewhere_percent") > 100 * MAX_UNKNOWN_SHARE;
}

bool match_is_unknown(const json_t *match)
{
	return number_at(match, "unknown_percent") > 100 * MAX_UNKNOWN_SHARE;
}

static void print_stale(GString *out, const json_t *function)
{
	g_string_append_printf(out, "%7.2f%%  %-7s  ", number_at(function, "stale_percent"),
			       text_at(function, "reason"));
}

void match_print(GString *out, const json_t *match, bool has_probes, size_t top)
{
	const json_t *binaries = json_object_get(match, "binaries");

	g_string_append_printf(out, "\nMatch: %s%.2f%% of the old counts are %s in ",
			       match_is_unknown(match) ? "unknown; at most " : "",
			       number_at(match, "lines_percent"),
			       has_probes ? MATCHED_PROBES : "on lines that are still in place");
	for (size_t i = 0, count = json_array_size(binaries); i < count; i++)
		diff_print_text(out, json_string_value(json_array_get(binaries, i)),
				i + 1 < count ? ", " : "\n");
	g_string_append_printf(out, "       %.2f%% are in functions that still exist\n",
			       number_at(match, "functions_percent"));
	if (match_is_unknown(match))
		g_string_append_printf(out, "       %.2f%% cannot be checked. " MATCH_REMEDY "\n",
				       number_at(match, "unknown_percent"));
	if (number_at(match, "elsewhere_percent") > 0)
		g_string_append_printf(out,
				       "       That leaves out the %.2f%% in other binaries; name "
				       "those with --binary\n",
				       number_at(match, "elsewhere_percent"));
	diff_print_table(out, "   Stale  Why      Function", json_object_get(match, "stale"),
			 "stale_percent", top, print_stale);
}
