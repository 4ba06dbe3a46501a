#include "cli/view.h"

#include "base/json.h"
#include "base/output_file.h"
#include "report/html.h"

bool view_check(const struct view *view, const struct input_options *input, GError **error)
{
	if (!html_check_path(input, view->html, error))
		return fail_for_usage(error);
	return !view->json || !view->html ||
	       fail_as(error, FAILURE_USAGE, "--json and --html are two views. Choose one.");
}

bool view_show(const struct view *view, const json_t *result,
	       GString *(*as_text)(const json_t *, size_t rows),
	       GString *(*as_html)(const json_t *), GError **error)
{
	g_autoptr(GString) shown = view->html	? as_html(result)
				   : view->json ? json_write(result, JSON_FOR_OUTPUT)
						: as_text(result, view->rows);

	return output_write(view->html, shown, error);
}
