#include "format/format.h"

#include <string.h>

#define LIST_FORMAT(name) &format_##name,

static const struct format *const formats[] = { FORMATS(LIST_FORMAT) };

const char *format_list(void)
{
	g_autoptr(GString) list = g_string_new(formats[0]->name);

	for (size_t i = 1; i < G_N_ELEMENTS(formats); i++)
		g_string_append_printf(list, i + 1 < G_N_ELEMENTS(formats) ? ", %s" : " or %s",
				       formats[i]->name);
	return g_intern_string(list->str);
}

bool parse_format(const char *option, const char *text, void *field, GError **error)
{
	const struct format *found = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (!g_ascii_strcasecmp(text, formats[i]->name))
			found = formats[i];
	}
	if (!found && g_ascii_strcasecmp(text, "auto") != 0)
		return fail_with(error, "there is no format \"%s\". Use one of: auto, %s.", text,
				 format_list());
	*(const struct format **)field = found;
	return true;
}

const struct format *format_of_path(const char *path)
{
	const char *dot = strrchr(path, '.');

	for (size_t i = 0; dot && i < G_N_ELEMENTS(formats); i++) {
		if (g_strv_contains(formats[i]->extensions, dot + 1))
			return formats[i];
	}
	return NULL;
}

bool format_recognize(GBytes *start)
{
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (formats[i]->starts_like(start))
			return true;
	}
	return false;
}

bool format_check_source(const struct format *format, enum source source, GError **error)
{
	if (!format || !format->needs_branches || source != SOURCE_IP)
		return true;
	return fail_with(error,
			 "--format %s needs branches, which the source ip does not see. Record "
			 "with lbr or lookahead, or choose another format.",
			 format->name);
}

static void file_free(void *file)
{
	g_string_free(((struct format_file *)file)->contents, true);
	g_free(file);
}

GPtrArray *format_files_create(void)
{
	return g_ptr_array_new_with_free_func(file_free);
}

GString *draft_add_file(struct draft *draft, const char *suffix)
{
	struct format_file file = { suffix, g_string_new(NULL) };

	g_ptr_array_add(draft->files, g_memdup2(&file, sizeof(file)));
	return file.contents;
}

bool text_starts_like(GBytes *start, const char *pattern)
{
	g_autofree char *whole = g_strconcat("\\A(\\xef\\xbb\\xbf)?(#.*\\n|\\s)*+", pattern, NULL);
	g_autoptr(GRegex) regex = g_regex_new(whole, G_REGEX_RAW, 0, NULL);

	return g_regex_match_full(regex, g_bytes_get_data(start, NULL),
				  (gssize)g_bytes_get_size(start), 0, 0, NULL, NULL);
}
