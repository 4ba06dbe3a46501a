/* libFuzzer target for the readers of profiles. What they accept must survive a round trip. */
#include <math.h>

#include "diff/similarity.h"
#include "format/profile_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct profile_file *parse(const void *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
	g_autoptr(GError) error = NULL;
	struct profile_file *file = NULL;
	bool ok = profile_file_parse(bytes, &file, &error);

	g_assert(!ok ? error && !file : !error && file);
	return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_ptr(profile_file) file = parse(data, size);

	if (!file)
		return 0;

	g_autoptr(GString) first = g_string_new(NULL);
	g_autoptr(GString) second = g_string_new(NULL);

	encode_llvm_binary(file->profile, first);

	auto_ptr(profile_file) copy = parse(first->str, first->len);

	g_assert(copy);
	encode_llvm_binary(copy->profile, second);
	g_assert(g_string_equal(first, second));

	auto_ptr(similarity) similarity = similarity_create(file->profile, copy->profile, size % 2);

	g_assert(fabs(similarity->overall - (sum_of_lines(file->profile) > 0)) < 1e-9);
	return 0;
}
