/* Run from the top of the source tree, where it finds tests/data/. */
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>

#include "counts/edge_table.h"
#include "counts/validate.h"
#include "counts/wire.h"
#include "counts_fixture.h"

static char *sample_path(void **state)
{
	const struct fixture *fixture = *state;

	return g_build_filename(fixture->previous_directory, "tests/data/format-1.spgo", NULL);
}

static uint8_t *read_sample(void **state, size_t *size)
{
	g_autofree char *path = sample_path(state);
	char *bytes;

	assert_true(g_file_get_contents(path, &bytes, size, NULL));
	return (uint8_t *)bytes;
}

static GBytes *encode(const struct counts *counts)
{
	GBytes *bytes = NULL;

	assert_true(attempt(counts_encode, counts, &bytes));
	return bytes;
}

static void assert_refused(void **state, const void *bytes, size_t size, const char *pattern)
{
	struct counts *counts = NULL;

	write_bytes("bad.spgo", bytes, size);
	assert_false(attempt(read_counts_file, "bad.spgo", &counts));
	assert_null(counts);
	assert_message(state, pattern);
}

/* Every later release must pass this, with the same file. */
static void version_1_sample_reads_as_it_always_has(void **state)
{
	g_autofree char *path = sample_path(state);
	auto_ptr(counts) counts = NULL;

	assert_true(attempt(read_counts_file, path, &counts));

	g_autofree char *text = counts_text(counts, false);

	assert_string_equal(
		text, "build-id 00112233445566778899aabbccddeeff01234567\n"
		      "program /opt/caf\\xe9/server\n"
		      "segment offset 1000 vaddr 401000 size 5000\n"
		      "segment offset 100000000 vaddr 200000000 size 100\n"
		      "cpu-model Example CPU\n"
		      "label app=web\n"
		      "label zone=\n"
		      "time 1700000000000000000 1700003600000000000\n"
		      "part 000102030405060708090a0b0c0d0e0f sequence 0 generation 60 sealed\n"
		      "part 000102030405060708090a0b0c0d0e0f sequence 2 generation 7 open\n"
		      "part ffffffffffffffffffffffffffffffff sequence 300 generation 1 sealed\n"
		      "stratum lbr taken-branches period 100003 depth 32 samples 10 12 cpu-time-ns "
		      "5000 wraps 2\n"
		      "edge 1010 1000 1010 1099511627776 1099511627770 9\n"
		      "edge 1010 1000 none 1 0 0\n"
		      "edge 1020 100000000 100000008 0 3 3\n"
		      "edge 1030 outside none 4 5 0\n"
		      "edge none 1040 1040 6 7 0\n"
		      "edge outside 1000 1010 8 9 1\n"
		      "edge outside 1000 none 200 100 0\n"
		      "stratum lookahead cpu-clock period 1000000 depth 64 samples 1 0 cpu-time-ns "
		      "1000000\n"
		      "stratum ip cpu-clock period 250000 depth 1 samples 2 3 cpu-time-ns 1250000\n"
		      "edge none 1004 none 2 1 0\n"
		      "edge none 1008 none 0 2 0\n");
}

static void random_counts_survive_and_give_the_same_bytes(void **state)
{
	for (int seed = 0; seed < 100; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		auto_ptr(counts) written = random_counts(random, 2);
		auto_ptr(counts) read = NULL;

		add_part(written, 2, UINT32_MAX, 1, true);
		add_part(written, 1, 0, UINT32_MAX, false);

		g_autoptr(GBytes) first = encode(written);

		write_bytes("a.spgo", g_bytes_get_data(first, NULL), g_bytes_get_size(first));
		assert_true(attempt(read_counts_file, "a.spgo", &read));
		assert_counts_equal(written, read);

		/* The copy holds its edges and parts in another order. */
		g_autoptr(GBytes) second = encode(read);

		assert_true(g_bytes_equal(first, second));
	}
}

static void every_truncation_is_called_that(void **state)
{
	size_t size;
	g_autofree uint8_t *bytes = read_sample(state, &size);

	assert_refused(state, bytes, 0, "bad.spgo is empty*; copy it again*");
	for (size_t length = 1; length < size; length++)
		assert_refused(state, bytes, length, "bad.spgo is truncated*; copy it again*");
}

static void every_altered_bit_is_called_that(void **state)
{
	size_t size;
	g_autofree uint8_t *bytes = read_sample(state, &size);

	for (size_t bit = 0; bit < size * 8; bit++) {
		bytes[bit / 8] ^= 1 << bit % 8;
		assert_refused(state, bytes, size, "bad.spgo has been altered*; copy it again*");
		bytes[bit / 8] ^= 1 << bit % 8;
	}
	/* GLib has put a zero after the contents. */
	assert_refused(state, bytes, size + 1, "bad.spgo has been altered, or joined*");
}

static void foreign_and_missing_files_are_called_that(void **state)
{
	const char long_text[100] = "PERFILE2";
	struct counts *counts = NULL;

	assert_refused(state, "hi\n", 3, "bad.spgo is not a .spgo file; *");
	assert_refused(state, long_text, sizeof(long_text), "bad.spgo is not a .spgo file; *");
	assert_false(attempt(read_counts_file, "none.spgo", &counts));
	assert_message(state, "none.spgo cannot be read: *; check the path*");
}

static void reseal(struct file_header *header)
{
	file_header_digest(header, offsetof(struct file_header, digest), header->digest);
}

static void honest_headers_are_believed(void **state)
{
	size_t size;
	g_autofree struct file_header *header = (void *)read_sample(state, &size);

	header->block_size[BLOCK_BODY] = MAX_FILE_BYTES;
	reseal(header);
	assert_refused(state, header, size, "bad.spgo is larger than the limit of 512 MiB*");
	header->version = 2;
	reseal(header);
	assert_refused(state, header, size, "bad.spgo has a newer format (version 2*upgrade*");
}

static void decompression_bomb_is_refused_unread(void **state)
{
	/* RFC 8878, section 3.1.1: a frame header that announces 4 GiB - 1. */
	const uint8_t frame[] = { 0x28, 0xb5, 0x2f, 0xfd, 0xa0, 0xff, 0xff, 0xff, 0xff };
	size_t size;
	g_autofree struct file_header *header = (void *)read_sample(state, &size);

	memcpy(header + 1, frame, sizeof(frame));
	file_header_digest(header + 1, header->block_size[0], header->block_digest[0]);
	reseal(header);
	assert_refused(state, header, size, "bad.spgo expands to more than the limit*");
}

static void metadata_is_read_and_verified_without_the_edges(void **state)
{
	g_autoptr(GBytes) bytes = NULL;
	auto_ptr(counts) counts = NULL;

	write_merged("a.spgo", 7);
	damage_edges("a.spgo");

	auto_fd int fd = open("a.spgo", O_RDONLY | O_CLOEXEC);

	assert_true(attempt(counts_read_bytes, fd, EXTENT_METADATA, &bytes));
	assert_true(lseek(fd, 0, SEEK_END) > (off_t)g_bytes_get_size(bytes));
	assert_true(attempt(counts_decode, bytes, EXTENT_METADATA, &counts));
	assert_int_equal(counts->parts->len, 3);
	assert_int_equal(counts_samples(counts), 7);
	((uint8_t *)g_bytes_get_data(bytes, NULL))[g_bytes_get_size(bytes) - 1] ^= 1;
	assert_false(attempt(counts_decode, bytes, EXTENT_METADATA, &counts));
	assert_message(state, "has been altered*");
}

/* Sections 1 to 4 of the metadata and section 1 of the body, as hex. */
enum {
	BINARY,
	ORIGIN,
	PARTS,
	STRATA,
	EDGES,
	SECTIONS
};
#define RUN "00000000000000000000000000000000"
#define STRATUM "01 00 01 01 01 00 00 00 "
#define TWO_TO_62 "808080808080808040 "

static void append_section(GByteArray *block, unsigned int tag, const char *hex)
{
	g_autoptr(GByteArray) payload = g_byte_array_new();

	for (; *hex; hex += *hex == ' ' ? 1 : 2) {
		uint8_t byte = g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1]);

		g_byte_array_append(payload, &byte, *hex != ' ');
	}
	write_number(block, tag);
	write_nested(block, payload->data, payload->len);
}

/* A small file with one section replaced, and a further one in each block. Its checksums are right.
 */
static void write_crafted(int replaced, const char *hex, unsigned int further_tag)
{
	const char *sections[SECTIONS] = { "026162 00 00 00", "00 00 00 00",
					   ("01 00" RUN "00 01 01"), ("01 " STRATUM),
					   "01 00 02 02 02 01 00" };
	g_autoptr(GByteArray) metadata = g_byte_array_new();
	g_autoptr(GByteArray) body = g_byte_array_new();
	g_autoptr(GBytes) file = NULL;

	sections[replaced] = hex;
	for (int i = 0; i < SECTIONS; i++) {
		if (sections[i])
			append_section(i == EDGES ? body : metadata, i == EDGES ? 1 : i + 1,
				       sections[i]);
	}
	append_section(metadata, further_tag, "ffff");
	append_section(body, further_tag, "ffff");
	assert_true(attempt(file_header_wrap, metadata, body, &file));
	write_bytes("a.spgo", g_bytes_get_data(file, NULL), g_bytes_get_size(file));
}

static void later_sections_are_skipped(void **state)
{
	auto_ptr(counts) counts = NULL;

	write_crafted(ORIGIN, "00 00 00 00", 1000);
	assert_true(attempt(read_counts_file, "a.spgo", &counts));
	assert_int_equal(((struct stratum *)counts->strata->pdata[0])->edges->entries->len, 1);
	write_crafted(ORIGIN, "00 00 00 00", 4);
	assert_false(attempt(read_counts_file, "a.spgo", &counts));
	assert_message(state, "*sections are repeated*");
}

static const struct malformed {
	int section;
	const char *hex;
	const char *cause;
} malformed[] = {
	{ BINARY, "022e2e 00 00 00", "build id" },
	{ BINARY, "00 00 00 00", "build id" },
	{ BINARY, "026100 00 00 00", "zero byte" },
	{ BINARY, "7f6162", "ends early" },
	{ BINARY, "026162 00 02 00", "flag" },
	{ BINARY, "026162 00 00 00 00", "longer than its contents" },
	{ BINARY, "026162 00 00 8120", "more segments" },
	{ BINARY, "026162 00 00 01 00 ffffffffffffffffff01 02", "segment is empty or ends" },
	{ ORIGIN, NULL, "missing" },
	{ ORIGIN, "ffffffffffffffffff02", "64 bits" },
	{ ORIGIN, "00 00 00 8102", "more labels" },
	{ ORIGIN, "00 00 00 02 0161 00 0161 00", "labels are repeated" },
	{ PARTS, "00", "no part" },
	{ PARTS, "81808004", "more parts" },
	{ PARTS, "01 01 01 01", "parts are repeated or out of order" },
	{ PARTS, "02 00" RUN "00 01 01 00" RUN "00 02 01", "parts are repeated" },
	{ PARTS, "02 00" RUN "ffffffff0f 01 01 01 01 01", "parts are repeated or out of order" },
	{ STRATA, "8120", "more strata" },
	{ STRATA, "02 " STRATUM STRATUM, "strata are repeated" },
	{ STRATA, "01 04 00 01 01 01 00 00 00", "unknown source" },
	{ STRATA, "01 01 00 01 00 01 00 00 00", "period or depth" },
	{ STRATA, "01 03 00 01 01 01 00 00 00", "impossible shape" },
	{ STRATA, "01 01 00 01 01 " TWO_TO_62 "01 00 00", "2^62" },
	{ EDGES, "81808010", "more edges" },
	{ EDGES, "01 00 04 00 01 01 00", "impossible shape" },
	{ EDGES, "01 00 01 04 00 01 00", "impossible shape" },
	{ EDGES, "01 03 02 02 02 01 00", "impossible shape" },
	{ EDGES, "01 00 02 02 02 00 00", "no counts" },
	{ EDGES, "01 40 02 02 02 01 00 03", "more mispredicts" },
	{ EDGES, "01 00 02 02 02 " TWO_TO_62 "00", "2^62" },
	{ EDGES, "01 00 02 02 02 01 03", "2^62" },
	{ EDGES, "02 00 02 02 02 01 00 00 00 02 02 01 00", "edges are repeated" },
};

static void malformed_contents_are_refused(void **state)
{
	for (size_t i = 0; i < G_N_ELEMENTS(malformed); i++) {
		g_autofree char *pattern =
			g_strdup_printf("a.spgo is malformed: *%s*", malformed[i].cause);
		struct counts *counts = NULL;

		write_crafted(malformed[i].section, malformed[i].hex, 9);
		assert_false(attempt(read_counts_file, "a.spgo", &counts));
		assert_message(state, pattern);
	}
}

static void failed_write_leaves_the_earlier_file(void **state)
{
	auto_ptr(counts) counts = one_part(1, 0, 1, true, 5);
	auto_ptr(counts) read = NULL;

	assert_true(attempt(write_counts_file, counts, "a.spgo"));
	assert_false(attempt(write_counts_file, counts, "none/a.spgo"));
	assert_message(state, "none/a.spgo cannot be written: *; choose*");
	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_false(attempt(write_counts_file, counts, "fifo"));
	assert_message(state, "fifo cannot be written: it is not a regular file*");
	add_part(counts, 1, 0, 2, true);
	assert_false(attempt(write_counts_file, counts, "a.spgo"));
	assert_message(state, "*a part is counted twice*");
	add_edge(usual_stratum(counts), 0x1000, UINT64_MAX, 0);
	assert_false(attempt(write_counts_file, counts, "a.spgo"));
	assert_message(state, "*more than 2^62*");
	assert_true(attempt(read_counts_file, "a.spgo", &read));
	assert_int_equal(counts_samples(read), 5);
}

/* 32,000,000 branches over 50,000 edges whose heat follows Zipf's law, all over 10 MB of code. */
static void a_million_samples_stay_small(void **state)
{
	enum {
		EDGES_SEEN = 50000
	};
	auto_ptr(counts) counts = one_part(1, 0, 1, true, 1);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int rank = 1; rank <= EDGES_SEEN; rank++) {
		double mean = 16e6 / (log(EDGES_SEEN) + 0.577) / rank;
		uint64_t from = 4096 + g_rand_int(random) % 10000000;
		uint64_t to = rank % 4 ? from + g_rand_int_range(random, -500, 500)
				       : g_rand_int(random) % 10000000;
		struct edge_count entry = { { from, to, to + g_rand_int(random) % 100 } };

		for (int half = 0; half < HALVES; half++)
			entry.count[half] =
				(uint64_t)(mean + sqrt(mean) * g_rand_double_range(random, -2, 2));
		entry.mispredicts = entry.count[0] * (g_rand_int(random) % 20) / 100;
		stratum_add(usual_stratum(counts), &entry);
	}

	g_autoptr(GBytes) bytes = encode(counts);

	print_message("%u edges take %zu bytes\n",
		      ((struct stratum *)usual_stratum(counts))->edges->entries->len,
		      g_bytes_get_size(bytes));
	assert_in_range(g_bytes_get_size(bytes), 1, 450000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(version_1_sample_reads_as_it_always_has),
		fixture_test(random_counts_survive_and_give_the_same_bytes),
		fixture_test(every_truncation_is_called_that),
		fixture_test(every_altered_bit_is_called_that),
		fixture_test(foreign_and_missing_files_are_called_that),
		fixture_test(honest_headers_are_believed),
		fixture_test(decompression_bomb_is_refused_unread),
		fixture_test(metadata_is_read_and_verified_without_the_edges),
		fixture_test(later_sections_are_skipped),
		fixture_test(malformed_contents_are_refused),
		fixture_test(failed_write_leaves_the_earlier_file),
		fixture_test(a_million_samples_stay_small),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
