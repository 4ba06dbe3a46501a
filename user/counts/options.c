/* The values of options that name something in counts. */
#include <string.h>

#include "counts/validate.h"

#define LONGEST_LABEL 1024

bool parse_source(const char *option, const char *text, void *source, GError **error)
{
	for (enum source known = 0; known <= SOURCE_IP; known++) {
		if (!g_ascii_strcasecmp(text, known ? source_name(known) : "auto")) {
			*(enum source *)source = known;
			return true;
		}
	}
	return fail_with(error, "there is no source '%s'. Use auto, lbr, lookahead or ip.", text);
}

bool parse_label(const char *option, const char *text, void *field, GError **error)
{
	GTree *labels = *(GTree **)field;
	g_auto(GStrv) sides = g_strsplit(text, "=", 2);

	if (g_strv_length(sides) != 2 || !*g_strstrip(sides[0]) || !g_utf8_validate(text, -1, NULL))
		return fail_with(
			error, "--label '%s' is not KEY=VALUE in UTF-8. Write it like service=api.",
			text);
	if (strlen(text) > LONGEST_LABEL || (unsigned int)g_tree_nnodes(labels) >= MAX_LABELS)
		return fail_with(
			error,
			"the limit is %u labels of %d bytes each. Use fewer or shorter ones.",
			MAX_LABELS, LONGEST_LABEL);

	const char *earlier = g_tree_lookup(labels, sides[0]);

	if (earlier && strcmp(earlier, g_strstrip(sides[1])) != 0)
		return fail_with(error, "--label gives %s two values, '%s' and '%s'. Keep one.",
				 sides[0], earlier, sides[1]);
	g_tree_insert(labels, g_strdup(sides[0]), g_strdup(g_strstrip(sides[1])));
	return true;
}
