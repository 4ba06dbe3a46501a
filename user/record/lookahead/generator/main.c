/* Run by the build: writes the table of forms to standard output, compressed. */
#include <glib.h>
#include <stdio.h>
#include <zstd.h>

#include "record/lookahead/generator/table.h"

#define COMPRESSION_LEVEL 9

int main(void)
{
	static struct form_table table;
	static char packed[ZSTD_COMPRESSBOUND(sizeof(table))];

	form_table_generate(&table);

	size_t size =
		ZSTD_compress(packed, sizeof(packed), &table, sizeof(table), COMPRESSION_LEVEL);

	if (ZSTD_isError(size))
		g_error("cannot compress the table: %s", ZSTD_getErrorName(size));
	if (fwrite(packed, size, 1, stdout) != 1 || fflush(stdout)) {
		perror("cannot write the table");
		return 1;
	}
	return 0;
}
