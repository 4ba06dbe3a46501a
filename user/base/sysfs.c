#include "base/sysfs.h"

#include <stdbool.h>
#include <stdlib.h>

#define MAX_LISTED_NUMBER 65535

static G_GNUC_PRINTF(1, 0) char *read_text(const char *format, va_list arguments)
{
	g_autofree char *path = g_strdup_vprintf(format, arguments);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

char *sysfs_text(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = read_text(format, arguments);
	va_end(arguments);
	return text;
}

int64_t sysfs_number(int64_t if_absent, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = read_text(format, arguments);
	va_end(arguments);
	return text ? g_ascii_strtoll(text, NULL, 10) : if_absent;
}

GArray *sysfs_parse_list(const char *list)
{
	g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int));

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
