/*
 * libFuzzer target for the .spgo reader. Each input is tried as a file. Since a mutated file fails
 * its checksums, the input is also tried as the contents of the two blocks, with a right header:
 * two bytes that give the metadata's size, the metadata, and the body.
 *
 * Whatever is accepted must also be written, read back the same, summed and weighed.
 */
#include <string.h>

#include "../tools/counts_text.h"
#include "counts/file.h"
#include "counts/weigh.h"

#define SPLIT_BYTES 2

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static struct counts *decode(GBytes *file, enum extent extent)
{
	g_autoptr(GError) error = NULL;
	struct counts *counts = NULL;
	bool ok = counts_decode(file, extent, &counts, &error);

	g_assert(!ok ? error && !counts : counts && !error);
	return counts;
}

static void check_file(GBytes *file)
{
	auto_ptr(counts) metadata = decode(file, EXTENT_METADATA);
	auto_ptr(counts) counts = decode(file, EXTENT_WHOLE);
	g_autoptr(GBytes) rewritten = NULL;
	g_autoptr(GError) error = NULL;

	if (!counts)
		return;
	g_assert(metadata && counts_samples(metadata) == counts_samples(counts));
	g_assert_true(counts_encode(counts, &rewritten, &error));

	auto_ptr(counts) again = decode(rewritten, EXTENT_WHOLE);
	g_autofree char *text = counts_text(counts, false);
	g_autofree char *text_again = counts_text(again, false);

	g_assert_cmpstr(text, ==, text_again);
	counts_add(counts, again, NULL);

	auto_ptr(weighted_edges) weighed = counts_weigh(counts, WEIGH_BOTH_HALVES, NULL);
	uint64_t total = 0;

	array_for_each(const struct weighted_edge, edge, weighed->edges) {
		g_assert(edge->count && edge->mispredicts <= edge->count);
		g_assert(edge->count <= INT64_MAX - total);
		total += edge->count;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) raw = g_bytes_new_static(data, size);

	check_file(raw);
	if (size < SPLIT_BYTES)
		return 0;

	size_t split = MIN((size_t)(data[0] | data[1] << 8), size - SPLIT_BYTES);
	GByteArray metadata = { (uint8_t *)data + SPLIT_BYTES, split };
	GByteArray body = { metadata.data + split, size - SPLIT_BYTES - split };
	g_autoptr(GBytes) wrapped = NULL;
	g_autoptr(GError) error = NULL;

	if (file_header_wrap(&metadata, &body, &wrapped, &error))
		check_file(wrapped);
	return 0;
}

/* Turns a real file into the form with bare blocks, so that real files serve as seeds. */
static size_t unwrap_in_place(uint8_t *data, size_t size, size_t max_size)
{
	g_autoptr(GBytes) metadata = NULL;
	g_autoptr(GBytes) body = NULL;
	g_autoptr(GError) error = NULL;
	struct file_header header;

	if (!file_header_parse(data, size, &header, &error) ||
	    !file_header_check_size(&header, size, &error) ||
	    !file_header_unwrap(&header, data, BLOCK_METADATA, &metadata, &error) ||
	    !file_header_unwrap(&header, data, BLOCK_BODY, &body, &error))
		return size;

	size_t split = g_bytes_get_size(metadata), rest = g_bytes_get_size(body);

	if (!split || !rest || SPLIT_BYTES + split + rest > max_size)
		return size;
	data[0] = (uint8_t)split;
	data[1] = (uint8_t)(split >> 8);
	memcpy(data + SPLIT_BYTES, g_bytes_get_data(metadata, NULL), split);
	memcpy(data + SPLIT_BYTES + split, g_bytes_get_data(body, NULL), rest);
	return SPLIT_BYTES + split + rest;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	return LLVMFuzzerMutate(data, seed % 2 ? unwrap_in_place(data, size, max_size) : size,
				max_size);
}
