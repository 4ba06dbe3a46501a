#include "format/readers.h"

#include <string.h>

#define MAX_NAME_BYTES_USED (UINT64_C(1) << 32)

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
