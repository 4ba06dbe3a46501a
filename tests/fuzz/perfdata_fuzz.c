/* libFuzzer target for the perf.data reader. Whatever it accepts must be fit to be stored. */
#include <string.h>
#include <sys/mman.h>

#include "counts/validate.h"
#include "perfdata/perfdata.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < PERFDATA_MAGIC_BYTES || !perfdata_recognizes(data))
		return -1;

	g_autoptr(GPtrArray) imported = g_ptr_array_new();
	g_autoptr(GError) error = NULL;
	auto_fd int fd = memfd_create("perf.data", MFD_CLOEXEC);

	g_assert_cmpint(write(fd, data, size), ==, (ssize_t)size);
	lseek(fd, PERFDATA_MAGIC_BYTES, SEEK_SET);

	bool ok = perfdata_import(fd, "/nonexistent/data", data, NULL, imported,
				  (uint8_t[RUN_ID_BYTES]){ 0 }, &error);

	g_assert(!ok ? error && !imported->len : !error && imported->len);
	for (unsigned int i = 0; i < imported->len; i++) {
		g_assert_cmpstr(counts_flaw(imported->pdata[i]), ==, NULL);
		counts_destroy(imported->pdata[i]);
	}
	return 0;
}
