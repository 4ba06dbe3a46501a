/* Seeded recordings of known workloads, at different rates. */
#include <math.h>

#include "counts/weigh.h"
#include "counts_fixture.h"

#define EDGES 300
#define BRANCHES_PER_SAMPLE 8
#define TRIALS 20

/* A workload runs EDGES edges from its first on, the earlier ones more often. */
static double true_share(int rank)
{
	return sqrt((rank + 1.0) / EDGES) - sqrt((double)rank / EDGES);
}

static void record(struct counts *counts, GRand *random, uint64_t period, int samples, int first)
{
	struct stratum *stratum = counts_stratum(counts, SOURCE_LBR, "taken-branches", period, 32);

	for (int i = 0; i < samples; i++) {
		bool half = g_rand_boolean(random);

		stratum->samples[half]++;
		for (int branch = 0; branch < BRANCHES_PER_SAMPLE; branch++)
			add_edge(stratum, first + (int)(EDGES * pow(g_rand_double(random), 2)),
				 !half, half);
	}
}

/* The share of the counts that lie elsewhere than in the workload that starts at edge 0. */
static double error_of(const struct counts *counts)
{
	auto_ptr(weighted_edges) weighed = counts_weigh(counts, WEIGH_BOTH_HALVES, NULL);
	double total = (double)weighted_edges_total(weighed), error = 0;

	array_for_each(const struct weighted_edge, edge, weighed->edges) {
		double truth = edge->edge.from < EDGES ? true_share((int)edge->edge.from) : 0;

		error += fmax((double)edge->count / total - truth, 0);
	}
	return error;
}

static void a_sparse_run_of_the_same_workload_does_no_harm(void **state)
{
	for (int trial = 0; trial < TRIALS; trial++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(trial);
		auto_ptr(counts) counts = counts_create(BUILD_ID, "program");

		record(counts, random, 1000, 4200, 0);

		double before = error_of(counts);

		record(counts, random, 48000, 87, 0);
		assert_true(error_of(counts) < 1.05 * before);
	}
}

static void another_workload_keeps_the_share_of_its_time(void **state)
{
	for (int trial = 0; trial < TRIALS; trial++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(trial);
		auto_ptr(counts) counts = counts_create(BUILD_ID, "program");

		/* Each workload has half of the time. The second is spread over many small runs. */
		record(counts, random, 1000, 4000, 0);
		for (int run = 0; run < 20; run++)
			record(counts, random, 19990 + run, 10, EDGES);
		assert_float_equal(error_of(counts), 0.5, 0.04);
	}
}

static void a_short_dense_start_does_not_outweigh_what_follows(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	auto_ptr(counts) counts = counts_create(BUILD_ID, "program");

	record(counts, random, 1000, 2000, EDGES);
	record(counts, random, 100000, 2000, 0);
	assert_true(error_of(counts) < 0.08);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(a_sparse_run_of_the_same_workload_does_no_harm),
		fixture_test(another_workload_keeps_the_share_of_its_time),
		fixture_test(a_short_dense_start_does_not_outweigh_what_follows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
