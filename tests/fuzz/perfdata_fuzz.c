/* libFuzzer target for the readers of perf.data and its text. Whatever it accepts must be fit to be
 * stored. */
#include <string.h>
#include <sys/mman.h>

#include "counts/validate.h"
#include "perfdata/perfdata.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!perfdata_recognizes(data, size))
		return -1;

	g_autoptr(GPtrArray) imported = g_ptr_array_new();
	g_autoptr(GError) error = NULL;
	g_autoptr(GByteArray) head =
		g_byte_array_append(g_byte_array_new(), data, MIN(size, PERFDATA_HEAD_BYTES));
	auto_fd int fd = memfd_create("perf.data", MFD_CLOEXEC);

	g_assert_cmpint(write(fd, data, size), ==, (ssize_t)size);
	lseek(fd, head->len, SEEK_SET);

	bool ok = perfdata_import(&(struct perfdata_input){ fd, "/nonexistent/data", head }, NULL,
				  imported, (uint8_t[RUN_ID_BYTES]){ 0 }, &error);

	g_assert(!ok ? error && !imported->len : !error && imported->len);
	for (unsigned int i = 0; i < imported->len; i++) {
		g_assert_cmpstr(counts_flaw(imported->pdata[i]), ==, NULL);
		counts_destroy(imported->pdata[i]);
	}
	return 0;
}
