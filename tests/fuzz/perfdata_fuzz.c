/* libFuzzer target for the perf.data reader. Whatever it accepts must be fit to be stored. */
#include <string.h>
#include <sys/mman.h>

#include "base/log.h"
#include "counts/validate.h"
#include "perfdata/perfdata.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ignore_message(enum log_level level, const char *message, void *context)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < IMPORT_MAGIC_BYTES || !perfdata_importer.recognizes(data))
		return -1;

	g_autoptr(GPtrArray) imported = g_ptr_array_new();
	g_autofree char *problem = NULL;
	auto_fd int fd = memfd_create("perf.data", MFD_CLOEXEC);

	log_set_handler(ignore_message, NULL);
	g_assert_cmpint(write(fd, data, size), ==, (ssize_t)size);
	lseek(fd, IMPORT_MAGIC_BYTES, SEEK_SET);

	int result = perfdata_importer.import(fd, "/nonexistent/data", data, imported, &problem);

	g_assert(result < 0 ? problem && !imported->len : !problem && imported->len);
	for (unsigned int i = 0; i < imported->len; i++) {
		g_assert_cmpstr(counts_flaw(imported->pdata[i]), ==, NULL);
		counts_destroy(imported->pdata[i]);
	}
	return 0;
}
