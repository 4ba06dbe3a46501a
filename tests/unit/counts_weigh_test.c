#include "counts/validate.h"
#include "counts/weigh.h"
#include "counts_fixture.h"

static struct stratum *lbr(struct counts *counts, uint64_t period, uint32_t depth)
{
	return counts_stratum(counts, SOURCE_LBR, "taken-branches", period, depth);
}

static struct stratum *lookahead(struct counts *counts)
{
	return counts_stratum(counts, SOURCE_LOOKAHEAD, "cpu-clock", 1000000, 64);
}

/* `expected` lists each edge's count, with /mispredicts if it has any. */
static void assert_weighed(const struct counts *counts, enum weigh_halves halves,
			   const char *expected)
{
	auto_ptr(weighted_edges) weighed = counts_weigh(counts, halves, &fixture_listener);
	g_autoptr(GString) text = g_string_new(NULL);

	array_for_each(const struct weighted_edge, edge, weighed->edges) {
		g_string_append_printf(text, "%s%" PRIu64, text->len ? " " : "", edge->count);
		if (edge->mispredicts)
			g_string_append_printf(text, "/%" PRIu64, edge->mispredicts);
	}
	assert_string_equal(text->str, expected);
}

static void single_stratum_keeps_its_counts(void **state)
{
	auto_ptr(counts) counts = counts_create(BUILD_ID, "program");
	struct stratum *stratum = lbr(counts, 100003, 31);

	assert_weighed(counts, WEIGH_BOTH_HALVES, "");
	lbr(counts, 1, 32); /* without edges, it sets no scale */
	add_edge(stratum, 3, (1ULL << 61) + 1, 0);
	add_edge(stratum, 2, 0, 1);
	stratum_add(stratum, &(struct edge_count){ { 1, 2, 3 }, { 30, 10 }, 8 });
	assert_weighed(counts, WEIGH_BOTH_HALVES, "40/8 1 2305843009213693953");
	assert_weighed(counts, WEIGH_HALF_A, "30/6 2305843009213693953");
	assert_weighed(counts, WEIGH_HALF_B, "10/2 1");
}

static void one_source_is_weighed_by_period_over_depth(void **state)
{
	auto_ptr(counts) counts = counts_create(BUILD_ID, "program");

	add_edge(lbr(counts, 1000, 6), 1, 1, 0);
	add_edge(lbr(counts, 1000, 6), 2, 1, 0);
	add_edge(lbr(counts, 1000, 3), 2, 1, 0);
	add_edge(lbr(counts, 7000, 6), 3, 1000000000000, 0);
	assert_weighed(counts, WEIGH_BOTH_HALVES, "1 3 7000000000000");
}

static void rounding_does_not_inflate_small_counts(void **state)
{
	auto_ptr(counts) counts = counts_create(BUILD_ID, "program");

	add_edge(lbr(counts, 2000, 32), 0, 6, 0);
	for (int i = 1; i <= 4; i++)
		add_edge(lbr(counts, 3000, 32), i, 1, 0);
	assert_weighed(counts, WEIGH_BOTH_HALVES, "6 2 1 2 1");
}

static void sources_are_weighed_by_cpu_time(void **state)
{
	auto_ptr(counts) counts = counts_create(BUILD_ID, "program");

	add_edge(lbr(counts, 1000, 32), 1, 600, 0);
	add_edge(lbr(counts, 4000, 32), 2, 0, 100);
	add_edge(lookahead(counts), 3, 9, 0);
	add_edge(lookahead(counts), 4, 0, 1);
	assert_weighed(counts, WEIGH_BOTH_HALVES, "600 400 4500 500");
	assert_message(state, "program has counts of several sources*lack their CPU time*");

	lbr(counts, 1000, 32)->cpu_time_ns = 3000;
	lbr(counts, 4000, 32)->cpu_time_ns = 2000;
	lookahead(counts)->cpu_time_ns = 5000;
	assert_weighed(counts, WEIGH_BOTH_HALVES, "600 400 900 100");
	assert_weighed(counts, WEIGH_HALF_B, "400 100");

	lbr(counts, 1000, 32)->cpu_time_wraps = 1;
	lookahead(counts)->cpu_time_wraps = 2;
	assert_weighed(counts, WEIGH_BOTH_HALVES, "600 400 1800 200");
}

static void walks_that_end_early_weigh_the_same_at_any_depth(void **state)
{
	auto_ptr(counts) counts = counts_create(BUILD_ID, "program");
	struct stratum *deep = counts_stratum(counts, SOURCE_LOOKAHEAD, "cpu-clock", 1000000, 256);

	add_edge(lookahead(counts), 1, 4000, 0);
	add_edge(deep, 2, 5000, 0);
	lookahead(counts)->cpu_time_ns = deep->cpu_time_ns = 100000000;
	assert_weighed(counts, WEIGH_BOTH_HALVES, "5000 5000");
}

static void branches_displace_addresses(void **state)
{
	auto_ptr(counts) counts = counts_create(BUILD_ID, "program");
	struct stratum *ip = counts_stratum(counts, SOURCE_IP, "cpu-clock", 1000, 1);

	stratum_add(ip, &(struct edge_count){ { EDGE_NONE, 1, EDGE_NONE }, { 5, 0 } });
	ip->samples[0] = 5;
	lbr(counts, 1000, 32)->samples[1] = 2;

	auto_ptr(weighted_edges) before =
		counts_weigh(counts, WEIGH_BOTH_HALVES, &fixture_listener);

	assert_true(before->addresses_only);
	assert_int_equal(before->samples, 5);
	add_edge(lbr(counts, 1000, 32), 1, 0, 64);

	auto_ptr(weighted_edges) after = counts_weigh(counts, WEIGH_BOTH_HALVES, &fixture_listener);

	assert_message(state, "program has both branch counts and ip samples*");
	assert_false(after->addresses_only);
	assert_int_equal(after->samples, 2);
	assert_int_equal(after->edges->len, 1);
}

static void extremes_neither_overflow_nor_vanish(void **state)
{
	auto_ptr(counts) counts = counts_create(BUILD_ID, "program");

	add_edge(lbr(counts, 1, UINT32_MAX), 1, 1, 0);
	add_edge(lbr(counts, UINT64_MAX, 1), 2, 9ULL << 56, 0);
	add_edge(lbr(counts, UINT64_MAX, 1), 3, 1ULL << 56, 0);

	auto_ptr(weighted_edges) weighed =
		counts_weigh(counts, WEIGH_BOTH_HALVES, &fixture_listener);
	const struct weighted_edge *edges = (void *)weighed->edges->data;

	assert_int_equal(edges[0].count, 1);
	assert_in_range(edges[1].count, 9 * edges[2].count - 9, 9 * edges[2].count + 9);
	assert_in_range(edges[1].count + edges[2].count, MAX_TOTAL / 2,
			MAX_TOTAL + MAX_TOTAL / 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(single_stratum_keeps_its_counts),
		fixture_test(one_source_is_weighed_by_period_over_depth),
		fixture_test(rounding_does_not_inflate_small_counts),
		fixture_test(sources_are_weighed_by_cpu_time),
		fixture_test(walks_that_end_early_weigh_the_same_at_any_depth),
		fixture_test(branches_displace_addresses),
		fixture_test(extremes_neither_overflow_nor_vanish),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
