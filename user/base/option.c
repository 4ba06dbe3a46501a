#include "base/option.h"

bool option_set(const struct option_group *group, const struct option_row *row, const char *text,
		GError **error)
{
	g_autofree char *option = g_strconcat("--", row->name, NULL);

	return row->set(option, text, group->target ? (char *)group->target + row->offset : NULL,
			error);
}

bool set_flag(const char *option, const char *text, void *field, GError **error)
{
	*(bool *)field = true;
	return true;
}

bool set_text(const char *option, const char *text, void *field, GError **error)
{
	*(const char **)field = text;
	return true;
}

bool append_text(const char *option, const char *text, void *field, GError **error)
{
	g_ptr_array_add(*(GPtrArray **)field, g_strdup(text));
	return true;
}
