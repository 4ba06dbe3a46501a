#include "base/error.h"

#include "base/text.h"

void error_set(GError **error, enum failure failure, const char *format, ...)
{
	g_autofree char *message = PRINTABLE_ARGUMENTS(format);

	g_set_error_literal(error, FAILURE_DOMAIN, (int)failure, message);
}

void error_change(GError **error, enum failure failure)
{
	if (error && *error)
		(*error)->code = (int)failure;
}

void error_prefix(GError **error, const char *format, ...)
{
	g_autofree char *prefix = PRINTABLE_ARGUMENTS(format);

	g_prefix_error_literal(error, prefix);
}

void error_add_line(GError **error, const char *format, ...)
{
	if (!error)
		return;

	g_autofree char *line = PRINTABLE_ARGUMENTS(format);
	g_autofree char *before = (*error)->message;

	(*error)->message = g_strconcat(before, "\n", line, NULL);
}
