#include "report/html.h"

#include <string.h>

#include "base/json.h"
#include "export/overwrite.h"

/* It keeps a page quick to open. */
#define MAX_DIFF_FUNCTIONS 20000

/* rules.mk makes this file's object depend on the assets. */
#define EMBED(symbol, file)                                                              \
	__asm__(".pushsection .rodata\n" #symbol ":\n.incbin \"user/report/assets/" file \
		"\"\n.byte 0\n.popsection");                                             \
	extern const char(symbol)[] __attribute__((visibility("hidden")))

EMBED(page_html, "page.html");
EMBED(page_css, "page.css");
EMBED(widgets_js, "widgets.js");
EMBED(navigation_js, "navigation.js");
EMBED(table_js, "table.js");
EMBED(functions_js, "functions.js");
EMBED(picture_js, "picture.js");
EMBED(charts_js, "charts.js");
EMBED(source_js, "source.js");
EMBED(report_js, "report.js");
EMBED(diff_js, "diff.js");

/* The policy lets the browser run exactly our script and style, and fetch nothing. */
static char *policy_hash(const char *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t digest[32];
	size_t size = sizeof(digest);

	g_checksum_update(checksum, (const uint8_t *)text, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

static GString *fill_page(const char *script, const json_t *data)
{
	GString *page = g_string_new(page_html);
	g_autofree char *style_hash = policy_hash(page_css);
	g_autofree char *script_hash = policy_hash(script);
	g_autoptr(GString) json = json_write(data, JSON_COMPACTED);
	/* Without this character, no name can close the element or open a comment in it. */
	g_auto(GStrv) pieces = g_strsplit(g_strchomp(json->str), "<", -1);
	g_autofree char *inert = g_strjoinv("\\u003c", pieces);

	g_string_replace(page, "@STYLE_HASH@", style_hash, 1);
	g_string_replace(page, "@SCRIPT_HASH@", script_hash, 1);
	g_string_replace(page, "@STYLE@", page_css, 1);
	g_string_replace(page, "@SCRIPT@", script, 1);
	g_string_replace(page, "@DATA@", inert, 1);
	return page;
}

static bool starts_like_page(GBytes *start)
{
	static const char title[] = "<title>spgo-bpf</title>";
	const char *bytes = g_bytes_get_data(start, NULL);

	/* The program itself holds the title too. */
	return *bytes == '<' && memmem(bytes, g_bytes_get_size(start), title, strlen(title));
}

static bool is_named_like_page(const char *path)
{
	return g_regex_match_simple("\\.html?$", path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* FILE is easily forgotten, and then an input or a binary stands in its place. */
bool html_check_path(const struct input_options *input, const char *path, GError **error)
{
	static const struct output_kind page = { "a page of ours",
						 "Name another file, as in --html report.html",
						 starts_like_page, is_named_like_page };

	if (!path || (*path && !g_file_test(path, G_FILE_TEST_IS_DIR)))
		return overwrite_check(&page, input, path, error);
	return fail_with(error,
			 "--html takes the page to write, and \"%s\" is something else. Name one, "
			 "as in --html report.html.",
			 path);
}

GString *report_as_html(const json_t *report)
{
	g_autofree char *script = g_strconcat(widgets_js, navigation_js, table_js, functions_js,
					      picture_js, charts_js, source_js, report_js, NULL);

	return fill_page(script, report);
}

GString *diff_as_html(const json_t *diff)
{
	g_autofree char *script = g_strconcat(widgets_js, navigation_js, table_js, diff_js, NULL);
	const json_t *all = json_object_get(diff, "functions");
	json_auto_t *data = json_copy((json_t *)diff);
	json_t *shown = json_array();

	for (size_t i = 0; i < MIN(json_array_size(all), MAX_DIFF_FUNCTIONS); i++)
		json_array_append_new(shown, json_row_at(all, i));
	json_object_set_new(data, "functions_left_out",
			    json_count(json_array_size(all) - json_array_size(shown)));
	json_object_set_new(data, "functions", shown);
	return fill_page(script, data);
}
