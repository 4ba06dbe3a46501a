#include "cli/perf_spelling.h"

#include <string.h>

bool check_branch_filter(const char *filters, bool *names_kernel_mode, GError **error)
{
	g_auto(GStrv) names = g_strsplit(filters, ",", 0);

	for (char **name = names; *name; name++) {
		g_strstrip(*name);
		if (!g_ascii_strcasecmp(*name, "k"))
			*names_kernel_mode = true;
		else if (g_ascii_strcasecmp(*name, "any") != 0 &&
			 g_ascii_strcasecmp(*name, "u") != 0)
			return fail_with(error,
					 "the branch filter '%s' is not supported: a profile takes "
					 "every kind of branch. Use -j any or -b.",
					 *name);
	}
	return true;
}

bool cut_kernel_modifier(char *event)
{
	/* A colon goes too, unless other modifiers remain. */
	g_autoptr(GRegex) pattern = g_regex_new(":k(?=\\s*(,|$))|[:/][pP]*\\Kk(?=[pP]*\\s*(,|$))",
						G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int start, end;

	if (!g_regex_match(pattern, event, 0, &match))
		return false;
	g_match_info_fetch_pos(match, 0, &start, &end);
	memmove(event + start, event + end, strlen(event + end) + 1);
	return true;
}

char *cut_period_term(char *event)
{
	g_autoptr(GRegex) pattern = g_regex_new("[/,]\\s*period=([^,/]*)(?=[,/])",
						G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int start, end;

	if (!g_regex_match(pattern, event, 0, &match))
		return NULL;

	char *period = g_match_info_fetch(match, 1);

	g_match_info_fetch_pos(match, 0, &start, &end);
	if (event[start] == '/') {
		/* The only term of cycles/period=N/u leaves cycles:u. */
		if (event[end] == '/')
			event[start] = ':';
		start += event[end] == ',' || g_ascii_isalpha(event[end + 1]);
		end++;
	}
	memmove(event + start, event + end, strlen(event + end) + 1);
	return period;
}
