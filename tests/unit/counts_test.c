#include "counts/edge_table.h"
#include "counts/validate.h"
#include "counts_fixture.h"

static void table_agrees_with_a_plain_array(void **state)
{
	enum {
		EDGES = 20000
	};
	auto_ptr(counts) counts = counts_create(BUILD_ID, "");
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree uint64_t *expected = g_new0(uint64_t, EDGES);
	struct stratum *stratum = usual_stratum(counts);
	unsigned int seen = 0;

	/* Neighbours differ in just one field. */
	for (int i = 0; i < 3 * EDGES; i++) {
		uint64_t key = g_rand_int(random) % EDGES;

		expected[key]++;
		stratum_add(stratum,
			    &(struct edge_count){
				    { key / 100, key / 10 % 10, 10 + key % 10 }, { 3, 2 }, 1 });
	}

	g_autoptr(GArray) edges = stratum_sorted_edges(stratum);

	for (uint64_t key = 0; key < EDGES; key++) {
		struct edge_count entry = { { key / 100, key / 10 % 10, 10 + key % 10 },
					    { 3 * expected[key], 2 * expected[key] },
					    expected[key] };

		if (!expected[key])
			continue;
		assert_true(seen < edges->len);
		assert_memory_equal(&g_array_index(edges, struct edge_count, seen), &entry,
				    sizeof(entry));
		seen++;
	}
	assert_int_equal(edges->len, seen);
}

static void adding_nothing_makes_no_edge(void **state)
{
	auto_ptr(counts) counts = counts_create(BUILD_ID, "");

	add_edge(usual_stratum(counts), 1, 0, 0);
	assert_int_equal(((struct stratum *)usual_stratum(counts))->edges->entries->len, 0);
}

static void strata_differ_in_each_field(void **state)
{
	auto_ptr(counts) counts = counts_create(BUILD_ID, "");
	struct stratum *first = counts_stratum(counts, SOURCE_LOOKAHEAD, "b", 2, 2);

	counts_stratum(counts, SOURCE_LBR, "b", 2, 2);
	counts_stratum(counts, SOURCE_LOOKAHEAD, "a", 2, 2);
	counts_stratum(counts, SOURCE_LOOKAHEAD, "b", 1, 2);
	counts_stratum(counts, SOURCE_LOOKAHEAD, "b", 2, 1);
	assert_ptr_equal(counts_stratum(counts, SOURCE_LOOKAHEAD, "b", 2, 2), first);
	assert_int_equal(counts->strata->len, 5);
	assert_ptr_equal(counts->strata->pdata[4], first);
}

static void sum_keeps_what_is_shared(void **state)
{
	auto_ptr(counts) sum = counts_create(BUILD_ID, "");

	for (int i = 1; i <= 2; i++) {
		auto_ptr(counts) part = one_part(i, 0, 1, true, i);

		g_free(part->path);
		g_free(part->cpu_model);
		part->path = g_strdup(i == 1 ? "/old" : "/new");
		part->cpu_model = g_strdup_printf("model %d", i);
		part->start_unix_ns = 10L * i;
		part->end_unix_ns = 10L * i + 5;
		g_tree_insert(part->labels, g_strdup("app"), g_strdup("web"));
		g_tree_insert(part->labels, g_strdup("node"), g_strdup_printf("%d", i));
		usual_stratum(part)->cpu_time_ns = (1ULL << 63) + i;
		assert_true(attempt(counts_add, sum, part));
	}

	g_autofree char *text = counts_text(sum, false);

	assert_string_equal(text,
			    "build-id 0123abcd\n"
			    "library /new\n"
			    "label app=web\n"
			    "time 10 25\n"
			    "part 01000000000000000000000000000000 sequence 0 generation 1 sealed\n"
			    "part 02000000000000000000000000000000 sequence 0 generation 1 sealed\n"
			    "stratum lbr taken-branches period 1000 depth 32 samples 3 0 "
			    "cpu-time-ns 3 wraps 1\n"
			    "edge 1000 1010 1020 3 0 0\n");
}

static void sum_ignores_order_and_grouping(void **state)
{
	for (int seed = 0; seed < 100; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		auto_ptr(counts) a = random_counts(random, 1);
		auto_ptr(counts) b = random_counts(random, 2);
		auto_ptr(counts) c = random_counts(random, 3);
		auto_ptr(counts) sum = counts_create(BUILD_ID, "");

		assert_true(attempt(counts_add, sum, a) && attempt(counts_add, sum, b) &&
			    attempt(counts_add, sum, c));
		assert_true(attempt(counts_add, c, a) && attempt(counts_add, b, c));
		assert_counts_equal(sum, b);
	}
}

static void failed_sum_changes_nothing(void **state)
{
	auto_ptr(counts) sum = one_part(1, 0, 1, true, MAX_TOTAL);
	auto_ptr(counts) before = one_part(1, 0, 1, true, MAX_TOTAL);
	auto_ptr(counts) addend = one_part(2, 0, 1, true, 1);
	auto_ptr(counts) other_build = counts_create("ff", "/other");

	assert_false(attempt(counts_add, sum, addend));
	assert_message(state, "*limit of 2^62*");
	assert_false(attempt(counts_add, sum, other_build));
	assert_message(state, "*different builds*");
	assert_counts_equal(sum, before);
}

static void different_layouts_do_not_add(void **state)
{
	auto_ptr(counts) a = one_part(1, 0, 1, true, 1);
	auto_ptr(counts) b = one_part(2, 0, 1, true, 1);
	auto_ptr(counts) unseen = one_part(3, 0, 1, true, 1);

	g_array_append_vals(a->segments, &(struct segment){ 0x1000, 0x1000, 64 }, 1);
	g_array_append_vals(b->segments, &(struct segment){ 0x2000, 0x1000, 64 }, 1);
	assert_true(attempt(counts_add, unseen, a));
	assert_false(attempt(counts_add, unseen, b));
	assert_message(state, "*differ in layout*");
}

static void only_the_listed_shapes_are_valid(void **state)
{
	const uint64_t values[] = { 5, EDGE_NONE, EDGE_OUTSIDE, 1ULL << 63 };
	g_autoptr(GString) branches = g_string_new(NULL);
	g_autoptr(GString) addresses = g_string_new(NULL);

	for (int i = 0; i < 64; i++) {
		struct edge edge = { values[i / 16], values[i / 4 % 4], values[i % 4] };
		const char name[] = { "aNOx"[i / 16], "aNOx"[i / 4 % 4], "aNOx"[i % 4], ' ', 0 };

		g_string_append(branches, edge_is_valid(&edge, SOURCE_LBR) ? name : "");
		g_string_append(addresses, edge_is_valid(&edge, SOURCE_IP) ? name : "");
	}
	assert_string_equal(branches->str, "aaa aaN aON Naa Oaa OaN ");
	assert_string_equal(addresses->str, "NaN ");
	assert_false(edge_is_valid(&(struct edge){ 1, 5, 4 }, SOURCE_LBR));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(table_agrees_with_a_plain_array),
		fixture_test(adding_nothing_makes_no_edge),
		fixture_test(strata_differ_in_each_field),
		fixture_test(sum_keeps_what_is_shared),
		fixture_test(sum_ignores_order_and_grouping),
		fixture_test(failed_sum_changes_nothing),
		fixture_test(different_layouts_do_not_add),
		fixture_test(only_the_listed_shapes_are_valid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
