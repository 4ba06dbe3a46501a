#include "base/suggest.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define LONGEST_NAME 40
#define LETTERS_PER_EDIT 3

static bool same_letter(char a, char b)
{
	return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Letters inserted, deleted, replaced, or swapped with a neighbour. */
static size_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1] = { 0 };

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				edits[i][j] = i + j;
				continue;
			}
			edits[i][j] = MIN(MIN(edits[i - 1][j], edits[i][j - 1]) + 1,
					  edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				edits[i][j] = MIN(edits[i][j], edits[i - 2][j - 2] + 1);
		}
	}
	return edits[a_length][b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *name)
{
	size_t typed_length = strlen(suggestion->typed), name_length = strlen(name);

	if (typed_length > LONGEST_NAME || name_length > LONGEST_NAME)
		return;

	size_t edits = count_edits(suggestion->typed, typed_length, name, name_length);

	if (edits * LETTERS_PER_EDIT > MAX(typed_length, name_length) ||
	    (suggestion->best && edits >= suggestion->edits))
		return;
	suggestion->best = name;
	suggestion->edits = edits;
}
