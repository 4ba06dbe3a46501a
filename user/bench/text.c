#include "base/text.h"

#include <string.h>

#include "base/json.h"
#include "bench/bench.h"

static G_GNUC_PRINTF(2, 3) void add_line(GString *text, const char *format, ...)
{
	g_autofree char *line = PRINTABLE_ARGUMENTS(format);

	line[0] = g_ascii_toupper(line[0]);
	g_string_append_printf(text, "%s\n", line);
}

static void add_comparison(GString *text, const json_t *row, const char *baseline)
{
	const char *name = text_at(row, "name");
	double saved = number_at(row, "saved_percent");
	const char *direction = saved < 0 ? "more" : "less";

	if (!has_number(row, "interval_percent"))
		add_line(
			text,
			"cannot tell %s from %s in one round, in which it took %.1f%% %s CPU time.",
			name, baseline, fabs(saved), direction);
	else if (!strcmp(text_at(row, "verdict"), "indistinguishable"))
		add_line(text,
			 "cannot tell %s from %s: it takes %.1f%% ± %.1f%% %s CPU time, which may "
			 "be noise.",
			 name, baseline, fabs(saved), number_at(row, "interval_percent"),
			 direction);
	else
		add_line(text, "%s is %s: it takes %.1f%% ± %.1f%% %s CPU time than %s.", name,
			 text_at(row, "verdict"), fabs(saved), number_at(row, "interval_percent"),
			 direction, baseline);
}

GString *bench_verdict_as_text(const json_t *result)
{
	const json_t *rows = json_object_get(result, "commands");
	size_t rounds = (size_t)number_at(result, "rounds");
	GString *text = g_string_new(NULL);

	for (size_t i = 1; i < json_array_size(rows); i++)
		add_comparison(text, json_array_get(rows, i),
			       text_at(json_array_get(rows, 0), "name"));
	if (rounds > 1)
		add_line(text, "%s from %zu rounds %s.",
			 json_array_size(rows) > 2
				 ? "the intervals hold together with 95% confidence, and come"
				 : "that is a 95% interval,",
			 rounds,
			 strcmp(text_at(result, "method"), "turns") ? "of whole runs"
								    : "in short turns");
	return text;
}

GString *bench_as_text(const json_t *result)
{
	g_autoptr(GString) verdict = bench_verdict_as_text(result);
	GString *text = g_string_new(NULL);
	int width = 0;

	member_for_each(row, result, "commands")
		width = MAX(width, (int)strlen(text_at(row, "name")));
	member_for_each(row, result, "commands")
		add_line(text, "%-*s %9.4f s of CPU  %s", width, text_at(row, "name"),
			 number_at(row, "cpu_seconds"), text_at(row, "command"));
	return g_string_append(text, verdict->str);
}
