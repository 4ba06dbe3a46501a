#include "diff/go_match.h"

#include <string.h>

/* The paths of Go's own packages, which most programs share, do not start with a domain. */
static bool tells_programs_apart(const char *name)
{
	size_t first_element = strcspn(name, "/[");

	if (g_str_has_prefix(name, "main."))
		return strcmp(name, "main.main") != 0;
	return name[first_element] == '/' && memchr(name, '.', first_element);
}

struct go_match go_match_create(const GPtrArray *names, const struct outline *outline)
{
	struct go_match match = { 0 };

	ptr_array_for_each(const char, name, names)
		match.leaves_out_library |= tells_programs_apart(name);
	ptr_array_for_each(const char, name, names) {
		if (match.leaves_out_library && !tells_programs_apart(name))
			continue;
		match.judged++;
		match.known += !!outline_find(outline, name);
	}
	return match;
}
