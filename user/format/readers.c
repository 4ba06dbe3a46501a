#include "format/readers.h"

#include <string.h>

#define MAX_NAME_BYTES_USED (UINT64_C(1) << 32)

struct name_list *name_list_create(void)
{
	struct name_list *list = g_new0(struct name_list, 1);

	list->names = g_ptr_array_new_with_free_func(g_free);
	return list;
}

void name_list_destroy(struct name_list *list)
{
	if (!list)
		return;
	g_ptr_array_unref(list->names);
	g_free(list);
}

const char *name_list_get(struct name_list *list, uint64_t index, struct reader *reader)
{
	if (index >= list->names->len)
		reader_fail(reader, "a name is missing from the table of names");
	else if ((list->bytes_used += strlen(list->names->pdata[index])) > MAX_NAME_BYTES_USED)
		reader_fail(reader, "its names, written out, would exceed 4 GiB");
	return reader->flaw ? "" : list->names->pdata[index];
}

bool check_flaw(const struct reader *reader, const char *kind, GError **error)
{
	if (!reader->flaw)
		return true;
	return fail_with(
		error,
		"is a damaged %s profile: %s; copy it again as a binary file, or export it again",
		kind, reader->flaw);
}
