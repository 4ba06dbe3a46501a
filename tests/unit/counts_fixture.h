/* What the tests of counts share: a scratch directory, captured messages and small counts. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>

#include "../lib/tool.h"
#include "../tools/counts_text.h"

#define BUILD_ID "0123abcd"

struct fixture {
	char *previous_directory;
	char *directory;     /* the current one, while a test runs */
	struct store *store; /* that directory, by its absolute path */
	GString *messages;
	unsigned int message_count;
};

static struct fixture *current_fixture;

static inline void fixture_capture(void *unused, enum message_level level, const char *message)
{
	g_string_append_printf(current_fixture->messages, "%s\n", message);
	current_fixture->message_count++;
}

static const struct listener fixture_listener = { fixture_capture };

/* Calls a function whose last argument is its error, which is captured as a message. */
#define attempt(function, ...)                                                        \
	({                                                                            \
		g_autoptr(GError) attempt_error = NULL;                               \
		bool succeeded = function(__VA_ARGS__, &attempt_error);               \
		assert_true(succeeded == !attempt_error);                             \
		if (attempt_error)                                                    \
			fixture_capture(NULL, LEVEL_WARNING, attempt_error->message); \
		succeeded;                                                            \
	})

static inline int fixture_setup(void **state)
{
	struct fixture *fixture = g_new0(struct fixture, 1);

	fixture->previous_directory = g_get_current_dir();
	fixture->directory = g_dir_make_tmp("spgo-counts-XXXXXX", NULL);
	fixture->messages = g_string_new(NULL);
	fixture->store = store_create(fixture->directory, &fixture_listener);
	current_fixture = fixture;
	*state = fixture;
	return chdir(fixture->directory);
}

static inline int fixture_remove(const char *path, const struct stat *status, int type,
				 struct FTW *position)
{
	return remove(path);
}

/* Fails on a message that the test has not asked for. */
static inline int fixture_teardown(void **state)
{
	struct fixture *fixture = *state;
	int result = chdir(fixture->previous_directory) ||
		     nftw(fixture->directory, fixture_remove, 16, FTW_DEPTH | FTW_PHYS) ||
		     fixture->message_count;

	fputs(fixture->messages->str, stderr);

	store_destroy(fixture->store);
	g_string_free(fixture->messages, true);
	g_free(fixture->previous_directory);
	g_free(fixture->directory);
	g_free(fixture);
	return result;
}

#define fixture_test(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)

/* Exactly one message has come since the last call, and it matches a pattern with * in it. */
static inline void assert_message(void **state, const char *pattern)
{
	struct fixture *fixture = *state;

	if (fixture->message_count != 1 || !g_pattern_match_simple(pattern, fixture->messages->str))
		fail_msg("expected one message like \"%s\", got \"%s\"", pattern,
			 fixture->messages->str);
	g_string_truncate(fixture->messages, 0);
	fixture->message_count = 0;
}

/* As store_sum(), with a message for each damaged file. Finding nothing gives none. */
static inline bool load_store(const char *root, const char *build_id, struct counts **sum)
{
	auto_ptr(store) store = store_create(root, NULL);
	g_autoptr(GError) error = NULL;
	bool found = store_sum(store, build_id, sum, &error);
	const char *path, *problem;
	GHashTableIter each;

	for (g_hash_table_iter_init(&each, store->damaged);
	     g_hash_table_iter_next(&each, (void **)&path, (void **)&problem);)
		tell_warning(&fixture_listener, "%s is skipped: it %s", path, problem);
	if (error && !error_is(error, FAILURE_MISSING))
		tell_warning(&fixture_listener, "%s", error->message);
	return found;
}

static inline void assert_counts_equal(const struct counts *a, const struct counts *b)
{
	g_autofree char *a_text = counts_text(a, false);
	g_autofree char *b_text = counts_text(b, false);

	assert_string_equal(a_text, b_text);
}

static inline struct stratum *usual_stratum(struct counts *counts)
{
	return counts_stratum(counts, SOURCE_LBR, "taken-branches", 1000, 32);
}

static inline void add_edge(struct stratum *stratum, uint64_t from, uint64_t a, uint64_t b)
{
	stratum_add(stratum, &(struct edge_count){ { from, from + 16, from + 32 }, { a, b } });
}

static inline void add_part(struct counts *counts, uint8_t run, uint32_t sequence,
			    uint32_t generation, bool sealed)
{
	struct part part = { { run }, sequence, generation, sealed };

	g_array_append_val(counts->parts, part);
}

/* One part, with `samples` samples of one edge. */
static inline struct counts *one_part(uint8_t run, uint32_t sequence, uint32_t generation,
				      bool sealed, uint64_t samples)
{
	struct counts *counts = counts_create(BUILD_ID, "/bin/program");

	add_part(counts, run, sequence, generation, sealed);
	usual_stratum(counts)->samples[0] = samples;
	add_edge(usual_stratum(counts), 0x1000, samples, 0);
	return counts;
}

/* Writes a merged file. Each bit of `runs` is a sealed part, whose samples are that bit's value. */
static inline void write_merged(const char *path, unsigned int runs)
{
	auto_ptr(counts) sum = counts_create(BUILD_ID, "");

	for (unsigned int run = 1; run <= runs; run <<= 1) {
		auto_ptr(counts) part = one_part(run, 0, 1, true, run);

		if (runs & run)
			assert_true(attempt(counts_add, sum, part));
	}
	assert_true(attempt(write_counts_file, sum, path));
}

static inline void write_bytes(const char *path, const void *bytes, size_t size)
{
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	assert_int_equal(write(fd, bytes, size), size);
}

/* Alters the file's last byte, which belongs to its edges. */
static inline void damage_edges(const char *path)
{
	g_autofree char *bytes = NULL;
	size_t size;

	assert_true(g_file_get_contents(path, &bytes, &size, NULL));
	bytes[size - 1] ^= 1;
	write_bytes(path, bytes, size);
}

/* Counts with something of everything, in a random order. */
static inline struct counts *random_counts(GRand *random, uint8_t run)
{
	auto_ptr(counts) counts = counts_create(BUILD_ID, g_rand_boolean(random) ? "/a" : "/b\xff");

	add_part(counts, run, g_rand_int(random), g_rand_int(random), g_rand_boolean(random));
	counts->start_unix_ns = g_rand_int_range(random, -3, 3);
	counts->end_unix_ns = counts->start_unix_ns + g_rand_int_range(random, 0, 3);
	g_tree_insert(counts->labels, g_strdup("zone"),
		      g_strdup(g_rand_int(random) % 8 ? "a" : "b"));
	for (int left = g_rand_int_range(random, 0, 200); left; left--) {
		struct stratum *stratum =
			counts_stratum(counts, g_rand_int_range(random, SOURCE_LBR, SOURCE_IP + 1),
				       "event", 1 + g_rand_int(random) % 2, 32);
		uint64_t from = (uint64_t)g_rand_int_range(random, 0, 8)
				<< (g_rand_int(random) % 4 * 19);
		uint64_t to = g_rand_int(random) % 300, next = to + g_rand_int(random) % 2;
		const struct edge shapes[] = {
			{ EDGE_NONE, to, EDGE_NONE },	   { from, to, next },
			{ from, to, EDGE_NONE },	   { EDGE_OUTSIDE, to, next },
			{ EDGE_OUTSIDE, to, EDGE_NONE },   { EDGE_NONE, to, next },
			{ from, EDGE_OUTSIDE, EDGE_NONE },
		};
		int shape = stratum->source == SOURCE_IP ? 0 : g_rand_int_range(random, 1, 7);
		struct edge_count entry = { shapes[shape], { 0 }, g_rand_boolean(random) };
		bool half = g_rand_boolean(random);

		entry.count[half] = 1ULL << g_rand_int_range(random, 0, 45);
		stratum_add(stratum, &entry);
		stratum->samples[half]++;
		stratum->cpu_time_ns += (uint64_t)g_rand_int(random) << 32;
	}
	return g_steal_pointer(&counts);
}
