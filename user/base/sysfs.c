#include "base/sysfs.h"

#include <stdlib.h>

#include "base/cleanup.h"
#include "base/text.h"

#define MAX_LISTED_NUMBER 65535

char *sysfs_text(const char *format, ...)
{
	g_autofree char *path = FORMAT_ARGUMENTS(format);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

int64_t sysfs_number(int64_t if_absent, const char *format, ...)
{
	g_autofree char *path = FORMAT_ARGUMENTS(format);
	g_autofree char *text = sysfs_text("%s", path);

	return text ? g_ascii_strtoll(text, NULL, 10) : if_absent;
}

GArray *sysfs_parse_list(const char *list)
{
	g_autoptr(GArray) numbers = array_create(int);

	while (*list) {
		char *end;
		long first = strtol(list, &end, 10);
		long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		if (end == list || first < 0 || last > MAX_LISTED_NUMBER)
			return NULL;
		for (int number = (int)first; number <= last; number++)
			g_array_append_val(numbers, number);
		list = end + (*end == ',');
	}
	return g_steal_pointer(&numbers);
}
