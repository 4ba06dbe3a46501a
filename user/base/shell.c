#include "base/shell.h"

#include <string.h>

#include "base/text.h"

char *shell_word(const char *text)
{
	if (g_regex_match_simple("\\A(-[\\w,=-]*=)?[A-Za-z0-9_/.,:+@%-]+\\z", text, G_REGEX_RAW, 0))
		return g_strdup(text);

	g_autofree char *printable = text_printable(text);

	if (!strcmp(printable, text))
		return g_shell_quote(text);

	/* Within $'...', escapes stand for what a terminal must not be sent. */
	g_autofree char *escaped = g_strescape(text, NULL);
	GString *word = g_string_new(escaped);

	g_string_replace(word, "'", "\\'", 0);
	return g_string_free(g_string_append_c(g_string_prepend(word, "$'"), '\''), false);
}
