#include "report/text.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/json.h"
#include "base/text.h"
#include "base/wording.h"

#define BIASED_SHARE 0.95
/* A colder binary's problem is shown only if it is a program's. */
#define NOTABLE_SHARE 0.01
#define MAX_NAME_COLUMNS 100
#define TARGETS_SHOWN 4
#define SITES_PER_LINE 3
#define TAB_COLUMNS 8
#define HEAT_COLUMNS 5

struct page {
	const json_t *report;
	const struct text_options *options;
	GString *out;
};

/* All output goes through here, one line at a time. */
static G_GNUC_PRINTF(2, 3) void put(struct page *page, const char *format, ...)
{
	g_autofree char *shown = PRINTABLE_ARGUMENTS(format);

	g_string_append_printf(page->out, "%s\n", g_strchomp(shown));
}

static void put_heading(struct page *page, const char *title)
{
	g_string_append_c(page->out, '\n');
	put(page, "%s", title);
}

/* Lines after the first are indented as far as `lead` is long. */
static void put_sentences(struct page *page, const char *lead, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	g_autoptr(GString) line = g_string_new(lead);

	for (char **word = words; *word; word++) {
		if (page->options->columns && line->len > strlen(lead) &&
		    line->len + strlen(*word) >= page->options->columns) {
			put(page, "%s", line->str);
			g_string_printf(line, "%*s", (int)strlen(lead), "");
		}
		g_string_append_printf(line, "%s ", *word);
	}
	put(page, "%s", line->str);
}

static const json_t *function_at(const struct page *page, const json_t *id)
{
	return json_array_get(json_object_get(page->report, "functions"), json_integer_value(id));
}

static const char *short_name_at(const struct page *page, const json_t *object, const char *key)
{
	return text_at(function_at(page, json_object_get(object, key)), "short_name");
}

static const json_t *binary_of(const struct page *page, const json_t *function)
{
	return json_array_get(json_object_get(page->report, "binaries"),
			      (size_t)number_at(function, "binary"));
}

static struct words share_at(const json_t *object, const char *key)
{
	return words_for_share(number_at(object, key));
}

static struct words magnitude_at(const json_t *object, const char *key)
{
	return words_for_magnitude(number_at(object, key));
}

static void put_reasons(struct page *page, const json_t *verdict, const char *key, const char *lead)
{
	member_for_each(reason, verdict, key) {
		g_autofree char *text =
			g_strdup_printf("%s %s: %s.",
					has_number(reason, "share")
						? share_at(reason, "share").text
						: words_for_count(number_at(reason, "count")).text,
					text_at(reason, "reason"), text_at(reason, "meaning"));

		put_sentences(page, lead, text);
	}
}

static bool is_judged(const struct page *page, const json_t *binary)
{
	return !g_strcmp0(text_at(binary, "build_id"),
			  text_at(json_object_get(page->report, "verdict"), "build_id"));
}

/* No number of samples makes up for a fault of the binary. */
static void put_obstacle(struct page *page)
{
	member_for_each(binary, page->report, "binaries") {
		if (is_judged(page, binary) && text_at(binary, "problem"))
			put_sentences(page, "  ! ", text_at(binary, "problem"));
	}
}

static void put_verdict(struct page *page)
{
	const json_t *verdict = json_object_get(page->report, "verdict");

	put_sentences(page, "Verdict: ", text_at(verdict, "summary"));
	member_for_each(problem, verdict, "problems")
		put_sentences(page, "  ! ", text_at(problem, "message"));
	put_obstacle(page);
	if (text_at(verdict, "next"))
		put_sentences(page, "  ", text_at(verdict, "next"));
	if (text_at(verdict, "build_with"))
		put(page, "  Build with: %s", text_at(verdict, "build_with"));
	if (!has_number(verdict, "attributed_share")) {
		if (text_at(verdict, "build_id"))
			put(page, "  No recorder's status lies beside the counts, so losses are "
				  "unknown.");
		return;
	}
	put(page, "  %s of the samples are attributed to a binary, and %s were lost.",
	    share_at(verdict, "attributed_share").text, share_at(verdict, "lost_share").text);
	put_reasons(page, verdict, "elsewhere", "  Elsewhere: ");
	put_reasons(page, verdict, "lost", "  Lost: ");
}

static bool is_shown(const json_t *binary)
{
	return !strcmp(text_at(binary, "standing"), "shown");
}

static void put_binaries(struct page *page)
{
	size_t count = json_array_size(json_object_get(page->report, "binaries"));
	double unseen = 0;

	if (!count)
		return;
	put_heading(page, "Binaries");
	put(page, "   share     samples   error  shown by  build     path");
	member_for_each(binary, page->report, "binaries") {
		if (!strcmp(text_at(binary, "detail"), "totals"))
			unseen += number_at(binary, "share");
		if (binary_index >= page->options->rows)
			continue;
		put(page, "  %6s %11s  %6s  %-8s  %-8.8s  %s%s%s",
		    is_shown(binary) ? share_at(binary, "share").text : text_at(binary, "standing"),
		    words_for_count(number_at(binary, "samples")).text,
		    has_number(binary, "error") ? share_at(binary, "error").text : "-",
		    text_at(binary, "detail"), text_at(binary, "build_id"), text_at(binary, "path"),
		    text_at(binary, "link") ? ", behind " : "", text_at(binary, "link") ?: "");
		if (text_at(binary, "problem") && !is_judged(page, binary) &&
		    (number_at(binary, "share") >= NOTABLE_SHARE ||
		     is_true_at(binary, "is_program")))
			put_sentences(page, "          ! ", text_at(binary, "problem"));
	}
	if (count > page->options->rows)
		put(page, "  and %zu more; --top shows them", count - page->options->rows);
	if (unseen >= NOTABLE_SHARE && json_array_size(json_object_get(page->report, "functions")))
		put(page, "  The tables below lack the %s that is shown by totals.",
		    words_for_share(unseen).text);
}

static int largest_first(const void *a, const void *b, void *key)
{
	return COMPARE(number_at(*(json_t *const *)b, key), number_at(*(json_t *const *)a, key));
}

struct table {
	const char *title;
	const char *header;
	const char *list;
	const char *order; /* the key that ranks rows, and leaves out those at 0; or NULL */
	bool (*includes)(const json_t *row);
	void (*put_row)(struct page *page, const json_t *row);
};

static void put_table(struct page *page, const struct table *table)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();

	member_for_each(row, page->report, table->list) {
		if ((!table->order || number_at(row, table->order) > 0) &&
		    (!table->includes || table->includes(row)))
			g_ptr_array_add(rows, row);
	}
	if (!rows->len)
		return;
	if (table->order)
		g_ptr_array_sort_with_data(rows, largest_first, (void *)table->order);
	put_heading(page, table->title);
	put(page, "%s", table->header);
	for (size_t i = 0; i < MIN(rows->len, page->options->rows); i++)
		table->put_row(page, rows->pdata[i]);
}

static char *name_with_place(const struct page *page, const json_t *function)
{
	const char *name = text_at(function, "name"), *file = text_at(function, "file");

	if (strlen(name) > MAX_NAME_COLUMNS)
		name = text_at(function, "short_name");
	if (file && number_at(function, "line") > 0)
		return g_strdup_printf("%s  %s:%.0f", name, basename(file),
				       number_at(function, "line"));
	return g_strdup_printf("%s  %s", name,
			       basename(file ?: text_at(binary_of(page, function), "path")));
}

static void put_function(struct page *page, const json_t *function)
{
	g_autofree char *name = name_with_place(page, function);

	put(page, "  %6s  %7s  %s", share_at(function, "body_share").text,
	    number_at(function, "entries") > 0 ? magnitude_at(function, "entries").text : "-",
	    name);
}

static void put_inlined(struct page *page, const json_t *function)
{
	g_autofree char *name = name_with_place(page, function);

	put(page, "  %6s  %7.0f  %s", share_at(function, "inlined_share").text,
	    number_at(function, "inlined_copies"), name);
}

static char *place_of_site(const struct page *page, const json_t *site)
{
	GString *place = g_string_new(short_name_at(page, site, "function"));

	if (text_at(site, "file"))
		g_string_append_printf(place, "  %s:%.0f", basename(text_at(site, "file")),
				       number_at(site, "line"));
	else
		g_string_append_printf(place, "  %s", text_at(site, "address"));
	if (number_at(site, "function") != number_at(site, "host"))
		g_string_append_printf(place, ", inlined in %s", short_name_at(page, site, "host"));
	return g_string_free(place, false);
}

static double taken_share(const json_t *branch)
{
	return number_at(branch, "taken") / number_at(branch, "count");
}

static bool is_biased(const json_t *branch)
{
	return fmax(taken_share(branch), 1 - taken_share(branch)) >= BIASED_SHARE;
}

static void put_branch(struct page *page, const json_t *branch)
{
	g_autofree char *place = place_of_site(page, branch);

	put(page, "  %6s  %7s  %6s  %s", share_at(branch, "share").text,
	    magnitude_at(branch, "count").text, words_for_share(taken_share(branch)).text, place);
}

static void put_mispredicted(struct page *page, const json_t *site)
{
	g_autofree char *place = place_of_site(page, site);

	put(page, "  %6s  %8s  %s", magnitude_at(site, "mispredicts").text,
	    share_at(site, "mispredict_share").text, place);
}

/* Overloads and instances of a template share a short name. */
static const char *target_name(const struct page *page, const json_t *site, const json_t *target)
{
	const char *name = text_at(function_at(page, json_object_get(target, "function")), "name");
	const char *shortened = short_name_at(page, target, "function");

	member_for_each(other, site, "targets") {
		if (other != target && has_number(other, "function") &&
		    strlen(name) <= MAX_NAME_COLUMNS &&
		    !strcmp(short_name_at(page, other, "function"), shortened))
			return name;
	}
	return shortened;
}

static void append_targets(const struct page *page, const json_t *site, GString *out)
{
	size_t count = json_array_size(json_object_get(site, "targets"));

	for (size_t i = 0; i < MIN(count, TARGETS_SHOWN); i++) {
		const json_t *target = json_array_get(json_object_get(site, "targets"), i);

		g_string_append_printf(
			out, "%s%s ", i ? ", " : "",
			words_for_share(number_at(target, "count") / number_at(site, "count"))
				.text);
		if (number_at(target, "line") > 0)
			g_string_append_printf(out, "line %.0f", number_at(target, "line"));
		else
			g_string_append(out, has_number(target, "function")
						     ? target_name(page, site, target)
						     : "outside the binary");
	}
	if (count > TARGETS_SHOWN)
		g_string_append_printf(out, ", and %zu more", count - TARGETS_SHOWN);
}

static bool is_call(const json_t *site)
{
	return !g_strcmp0(text_at(site, "kind"), "call");
}

static bool is_jump(const json_t *site)
{
	return !is_call(site);
}

static void put_indirect(struct page *page, const json_t *site)
{
	g_autofree char *place = place_of_site(page, site);
	g_autoptr(GString) targets = g_string_new(NULL);

	append_targets(page, site, targets);
	put(page, "  %6s  %7s  %s", share_at(site, "share").text, magnitude_at(site, "count").text,
	    place);
	put_sentences(page, "                     ", targets->str);
}

static const struct table tables[] = {
	{ "Hot functions, with what is inlined into them", "   share  entries  function",
	  "functions", "body_share", NULL, put_function },
	{ "Inlined callees", "   share   copies  function", "functions", "inlined_share", NULL,
	  put_inlined },
	{ "Hot branches", "   share    count   taken  where", "branches", NULL, NULL, put_branch },
	{ "Biased branches, which go one way at least 95% of the time",
	  "   share    count   taken  where", "branches", NULL, is_biased, put_branch },
	{ "Mispredicted branches", "  misses  of taken  where", "branches", "mispredicts", NULL,
	  put_mispredicted },
	{ "Indirect calls", "   share    count  where, and targets", "indirect", NULL, is_call,
	  put_indirect },
	{ "Indirect jumps", "   share    count  where, and targets", "indirect", NULL, is_jump,
	  put_indirect },
	{ "Mispredicted indirect calls and jumps", "  misses  of taken  where", "indirect",
	  "mispredicts", NULL, put_mispredicted },
};

static void append_way(GString *out, const char *verb, double share, double line)
{
	g_string_append_printf(out, "%s %s", words_for_share(share).text, verb);
	if (line > 0)
		g_string_append_printf(out, " to line %.0f", line);
}

static void put_site_note(struct page *page, const json_t *site, const char *lead)
{
	g_autoptr(GString) note = g_string_new(NULL);

	g_string_printf(note, "%s of %s", text_at(site, "kind") ?: "branch",
			magnitude_at(site, "count").text);
	member_for_each(call, site, "inlined_at")
		g_string_append_printf(note, "%s %s:%.0f", call_index ? " in" : ", inlined at",
				       short_name_at(page, call, "function"),
				       number_at(call, "line"));
	g_string_append(note, ": ");
	if (text_at(site, "kind")) {
		append_targets(page, site, note);
	} else {
		append_way(note, "taken", taken_share(site), number_at(site, "taken_line"));
		append_way(g_string_append(note, ", "), "on", 1 - taken_share(site),
			   number_at(site, "untaken_line"));
	}
	if (number_at(site, "mispredicts") > 0)
		g_string_append_printf(note, "; %s of the taken mispredicted",
				       share_at(site, "mispredict_share").text);
	put_sentences(page, lead, note->str);
}

static char *site_key(const char *file, double line)
{
	return g_strdup_printf("%.0f %s", line, file ?: "");
}

/* The hottest sites of a function, by site_key(). */
static GHashTable *sites_by_line(const struct page *page, const json_t *id)
{
	static const char *const lists[] = { "indirect", "branches" };
	GHashTable *lines = string_map_create((GDestroyNotify)g_ptr_array_unref);

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		member_for_each(site, page->report, lists[i]) {
			if (!json_equal(json_object_get(site, "function"), id))
				continue;

			g_autofree char *key =
				site_key(text_at(site, "file"), number_at(site, "line"));

			string_map_append(lines, key, site);
		}
	}
	return lines;
}

static char *expand_tabs(const char *text)
{
	GString *expanded = g_string_new(NULL);

	for (; *text; text++) {
		if (*text == '\t')
			g_string_append_printf(expanded, "%*s",
					       (int)(TAB_COLUMNS - expanded->len % TAB_COLUMNS),
					       "");
		else
			g_string_append_c(expanded, *text);
	}
	return g_string_free(expanded, false);
}

static void put_line(struct page *page, const json_t *line, double hottest, const GPtrArray *sites)
{
	static const char lead[] = "                            | ^ ";
	g_autofree char *text = expand_tabs(text_at(line, "text") ?: "");
	double share = number_at(line, "share");

	put(page, "%6s %6s %-*.*s %7.0f | %s", share > 0 ? words_for_share(share).text : "",
	    has_number(line, "count") ? magnitude_at(line, "count").text : "", HEAT_COLUMNS,
	    share > 0 ? (int)lround(HEAT_COLUMNS * share / hottest) : 0, "#####",
	    number_at(line, "line"), text);
	for (size_t i = 0; sites && i < MIN(sites->len, SITES_PER_LINE); i++)
		put_site_note(page, sites->pdata[i], lead);
	if (sites && sites->len > SITES_PER_LINE)
		put(page, "%sand %u more", lead, sites->len - SITES_PER_LINE);
	member_for_each(id, line, "inlined")
		put(page, "%sinlines %s", lead, text_at(function_at(page, id), "short_name"));
}

static void put_file(struct page *page, const json_t *file, GHashTable *sites, bool has_branches)
{
	double hottest = 0, previous = 0;

	put_heading(page, text_at(file, "file") ?: "(unknown file)");
	if (text_at(file, "problem"))
		put_sentences(page, "  ! ", text_at(file, "problem"));
	if (!g_strcmp0(text_at(file, "check"), "unchecked"))
		put_sentences(page, "  ",
			      "The debug info has no checksum of this file, so an edit can go "
			      "unnoticed.");
	put(page, " share %7s         line |", has_branches ? "count" : "samples");
	member_for_each(line, file, "lines")
		hottest = fmax(hottest, number_at(line, "share"));
	member_for_each(line, file, "lines") {
		g_autofree char *key = site_key(text_at(file, "file"), number_at(line, "line"));

		if (line_index && text_at(line, "text") && number_at(line, "line") > previous + 1)
			put(page, "%27s |", "...");
		put_line(page, line, hottest, g_hash_table_lookup(sites, key));
		previous = number_at(line, "line");
	}
}

static void put_chosen(struct page *page, const json_t *id)
{
	const json_t *function = function_at(page, id), *binary = binary_of(page, function);
	g_autoptr(GHashTable) sites = sites_by_line(page, id);

	put_heading(page, text_at(function, "name"));
	put(page, "  %s of execution: %s out of line, and %s inlined; in %s",
	    share_at(function, "share").text, share_at(function, "body_share").text,
	    share_at(function, "inlined_share").text, text_at(binary, "path"));
	if (!json_array_size(json_object_get(function, "source")))
		put_sentences(page, "  ! It has no lines. ",
			      text_at(binary, "problem")
				      ?: "Build its file with -g, and record again.");
	member_for_each(file, function, "source")
		put_file(page, file, sites, is_true_at(binary, "has_branches"));
}

GString *report_as_text(const json_t *report, const struct text_options *options)
{
	struct page page = { report, options, g_string_new(NULL) };
	const json_t *chosen = json_object_get(report, "chosen");
	const json_t *hottest = json_array_get(json_object_get(report, "binaries"), 0);

	put_verdict(&page);
	for (size_t i = 0; i < MIN(json_array_size(chosen), options->rows); i++)
		put_chosen(&page, json_array_get(chosen, i));
	if (json_array_size(chosen) > options->rows)
		put_heading(&page, "More functions have this name; --top shows them.");
	if (json_array_size(chosen))
		return page.out;
	put_binaries(&page);
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		put_table(&page, &tables[i]);
	if (json_is_false(json_object_get(hottest, "has_branches")))
		put_heading(&page, "The source ip sees no branches or calls. To see them, record "
				   "with --source lookahead.");
	return page.out;
}
