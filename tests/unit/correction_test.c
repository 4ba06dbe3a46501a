/* The correction of look-ahead's bias, against the exact counts of simulated programs. */
#include "../lib/simulation.h"
#include "correction/correction.h"
#include "correction/logarithm.h"
#include "correction/loops.h"
#include "correction/sparse.h"
#include "counts/edge_table.h"
#include "counts/validate.h"
#include "unit.h"

#define DURATION 400000

#define assert_near(value, expected, share) assert_float_equal((value) / (expected), 1, share)

static struct simulation *simulate_random_program(uint64_t duration)
{
	g_autoptr(GArray) steps = simulation_random_steps(100, 1);

	return simulation_create((void *)steps->data, steps->len, duration, 1);
}

static struct weighted_edges *correct(const struct simulation *simulation,
				      enum correction_state expected)
{
	struct correction correction;
	struct weighted_edges *weighed =
		correction_weigh(simulation->counts, simulation->binary, false, NULL, &correction);

	assert_int_equal(correction.state, expected);
	return weighed;
}

static void assert_same_edges(const struct weighted_edges *a, const struct weighted_edges *b)
{
	assert_int_equal(a->edges->len, b->edges->len);
	assert_memory_equal(a->edges->data, b->edges->data,
			    a->edges->len * sizeof(struct weighted_edge));
}

static void assert_stays_raw(const struct simulation *simulation, enum correction_state expected)
{
	auto_ptr(weighted_edges) raw = counts_weigh(simulation->counts, WEIGH_BOTH_HALVES, NULL);
	auto_ptr(weighted_edges) result = correct(simulation, expected);

	assert_same_edges(raw, result);
}

static void assert_well_formed(const struct weighted_edges *weighed)
{
	const struct edge *last = NULL;

	array_for_each(const struct weighted_edge, item, weighed->edges) {
		assert_true(item->count && edge_is_valid(&item->edge, SOURCE_LOOKAHEAD));
		assert_true(!last || edge_compare(last, &item->edge) < 0);
		last = &item->edge;
	}
}

/* Each step's count must be within `factor` of its due, but not so without the correction. */
static void assert_corrects(const struct step *steps, size_t count, double factor)
{
	auto_ptr(simulation) simulation = simulation_create(steps, count, DURATION, 1);
	auto_ptr(weighted_edges) raw = counts_weigh(simulation->counts, WEIGH_BOTH_HALVES, NULL);
	auto_ptr(weighted_edges) corrected = correct(simulation, CORRECTION_APPLIED);
	g_autofree double *counts = simulation_step_counts(simulation, corrected);

	assert_true(simulation_overlap(simulation, raw) < 0.8);
	assert_well_formed(corrected);
	for (size_t i = 0; i < count; i++) {
		double due =
			counts[0] * (double)simulation->exact[i] / (double)simulation->exact[0];

		assert_in_range(counts[i], due / factor, due * factor);
	}
}

static void a_random_program_gains_and_keeps_its_total(void **state)
{
	auto_ptr(simulation) simulation = simulate_random_program(2000000);
	auto_ptr(weighted_edges) raw = counts_weigh(simulation->counts, WEIGH_BOTH_HALVES, NULL);
	auto_ptr(weighted_edges) corrected = correct(simulation, CORRECTION_APPLIED);

	assert_true(simulation_overlap(simulation, raw) < 0.87);
	assert_true(simulation_overlap(simulation, corrected) > 0.94);
	assert_near((double)weighted_edges_total(corrected), (double)weighted_edges_total(raw),
		    0.02);
	assert_well_formed(corrected);
}

/* clang-format off */
static void functions_that_run_equally_often_get_equal_counts(void **state)
{
	static const struct step steps[] = {
		{ STEP_CALL, 4 }, { STEP_CALL, 6 }, { STEP_CALL, 9 }, { STEP_JUMP, 0 },
		[4] = { STEP_SYSTEM_CALL }, { STEP_RETURN },
		[6] = { STEP_IF, 8, 0.25 }, { STEP_WORK }, { STEP_RETURN },
		[9] = { STEP_OPAQUE_IF, 10 }, { STEP_JUMP, 11 }, { STEP_WORK }, { STEP_RETURN },
	};

	assert_corrects(steps, G_N_ELEMENTS(steps), 1.05);
}

static void a_recursion_that_barely_ends_stays_finite(void **state)
{
	static const struct step steps[] = {
		{ STEP_CALL, 3 }, { STEP_CALL, 7 }, { STEP_JUMP, 0 },
		[3] = { STEP_IF, 6, 0.52 }, { STEP_CALL, 3 }, { STEP_CALL, 3 }, { STEP_RETURN },
		[7] = { STEP_OPAQUE_IF, 8 }, { STEP_IF, 8, 0.98 },
		{ STEP_SYSTEM_CALL }, { STEP_RETURN },
	};

	assert_corrects(steps, G_N_ELEMENTS(steps), 3);
}

static void the_code_after_a_call_that_never_returns_gets_none_of_its_flow(void **state)
{
	static const struct step steps[] = {
		{ STEP_CALL, 10 }, { STEP_IF, 3, 0.2 }, { STEP_CALL, 8 },
		[3] = { STEP_WORK }, { STEP_JUMP, 5 },
		[5] = { STEP_OPAQUE_IF, 6 }, { STEP_JUMP, 7 }, { STEP_JUMP, 0 },
		[8] = { STEP_WORK }, { STEP_THROW, 5 },
		[10] = { STEP_SYSTEM_CALL }, { STEP_RETURN },
	};

	assert_corrects(steps, G_N_ELEMENTS(steps), 1.25);
}
/* clang-format on */

/* A few walks leave most calls without a return, by chance. */
static void counts_without_bias_stay_raw_however_few(void **state)
{
	g_autoptr(GArray) steps = simulation_random_steps(1000, 2);

	array_for_each(struct step, step, steps) {
		if (step->kind == STEP_SYSTEM_CALL)
			step->kind = STEP_WORK;
	}
	for (uint64_t duration = 50000; duration < 2000000; duration *= 3) {
		auto_ptr(simulation) simulation =
			simulation_create((void *)steps->data, steps->len, duration, 1);

		assert_stays_raw(simulation, CORRECTION_NOT_NEEDED);
	}
}

static struct stratum *walks_of(const struct simulation *simulation)
{
	return counts_stratum(simulation->counts, SOURCE_LOOKAHEAD, "cpu-clock", 1000003, 16);
}

static void only_look_ahead_is_corrected(void **state)
{
	auto_ptr(simulation) simulation = simulate_random_program(DURATION);
	struct stratum *walks = walks_of(simulation);

	walks->source = SOURCE_LBR;
	assert_stays_raw(simulation, CORRECTION_NOT_APPLICABLE);
	walks->source = SOURCE_LOOKAHEAD;

	auto_ptr(weighted_edges) alone = correct(simulation, CORRECTION_APPLIED);
	const struct edge_count recorded = { { EDGE_OUTSIDE, 1, 1 }, { 30, 40 }, 5 };
	const struct weighted_edge expected = { recorded.edge, 70, 5 };
	g_autoptr(GArray) edges = g_array_append_val(g_array_copy(alone->edges), expected);

	stratum_add(counts_stratum(simulation->counts, SOURCE_LBR, "branches", walks->period,
				   walks->depth),
		    &recorded);
	auto_ptr(weighted_edges) mixed = correct(simulation, CORRECTION_APPLIED);

	weighted_edges_replace(alone, edges);
	assert_same_edges(alone, mixed);
}

static void the_order_in_which_edges_came_has_no_say(void **state)
{
	auto_ptr(simulation) simulation = simulate_random_program(DURATION);
	auto_ptr(weighted_edges) first = correct(simulation, CORRECTION_APPLIED);
	struct stratum *walks = walks_of(simulation);
	g_autoptr(GArray) sorted = stratum_sorted_edges(walks);

	edge_table_destroy(walks->edges);
	walks->edges = edge_table_create();
	edge_table_append(walks->edges, (void *)sorted->data, sorted->len);

	auto_ptr(weighted_edges) second = correct(simulation, CORRECTION_APPLIED);

	assert_same_edges(first, second);
}

static void counts_stay_raw_without_the_code_that_ran(void **state)
{
	auto_ptr(simulation) simulation = simulate_random_program(DURATION);

	assert_int_equal(correction_foresee(simulation->counts, NULL).state, CORRECTION_UNCHECKED);
	assert_int_equal(ftruncate(simulation->binary->fd, 10000), 0);
	assert_stays_raw(simulation, CORRECTION_UNCHECKED);
	assert_int_equal(ftruncate(simulation->binary->fd, 100000), 0);
	assert_stays_raw(simulation, CORRECTION_UNCHECKED);
}

static void forge_counts(struct stratum *stratum, GRand *random)
{
	g_autoptr(GArray) edges = stratum_sorted_edges(stratum);

	edge_table_destroy(stratum->edges);
	stratum->edges = edge_table_create();
	array_for_each(struct edge_count, item, edges) {
		item->count[0] = item->count[1] = UINT64_C(1) << g_rand_int_range(random, 0, 48);
		if (item->edge.next != EDGE_NONE && !g_rand_int_range(random, 0, 10))
			item->edge.next += g_rand_int_range(random, 0, 100000);
		if (!g_rand_int_range(random, 0, 10)) {
			item->edge.from = EDGE_OUTSIDE;
			item->edge.to -= item->edge.to % 3;
		}
		if (g_rand_int_range(random, 0, 4))
			stratum_add(stratum, item);
	}
}

static void counts_that_no_run_could_give_make_valid_edges_or_stay_raw(void **state)
{
	unsigned int failures = 0;

	for (uint32_t seed = 0; seed < 20; seed++) {
		auto_ptr(simulation) simulation = simulate_random_program(50000);
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		struct correction correction;

		forge_counts(walks_of(simulation), random);

		auto_ptr(weighted_edges) weighed = correction_weigh(
			simulation->counts, simulation->binary, false, NULL, &correction);

		assert_true(correction.imbalance > MAX_IMBALANCE);
		assert_well_formed(weighed);
		if (correction.state == CORRECTION_FAILED) {
			assert_stays_raw(simulation, CORRECTION_FAILED);
			failures++;
		}
		assert_near((double)weighted_edges_total(weighed),
			    (double)walks_of(simulation)->edges->total, 0.5);
	}
	assert_in_range(failures, 1, 19);
}

/* Node 0 enters the loop of nodes 1 and 2, which leaves to node 3. Node 2 also calls node 0. */
static void a_loop_is_left_more_often_if_its_exits_were_seen_less_than_its_entries(void **state)
{
	const struct node nodes[] = {
		{ { 1, NO_NODE }, .raw = 999, .returns = 1, .flow = 999 },
		{ { 2, 3 }, { 2000, 9 }, .flow = 2009, .odds = 9.0 / 2009 },
		{ { 1, 0 }, .is_call = true, .returns = 1, .flow = 2000 },
		{ { NO_NODE, NO_NODE }, .returns = 1, .flow = 9 },
	};
	const struct arc arcs[] = {
		{ 0, 2, 1 }, { 1, 0, 0 }, { 1, 2, 0 }, { 2, 1, 0 }, { 3, 1, 1 }
	};
	g_autoptr(GArray) node_array = array_create(struct node);
	g_autoptr(GArray) arc_array = array_create(struct arc);

	loops_even_out(
		&(struct network){ g_array_append_vals(node_array, nodes, G_N_ELEMENTS(nodes)),
				   g_array_append_vals(arc_array, arcs, G_N_ELEMENTS(arcs)) });
	assert_int_equal(g_array_index(node_array, struct node, 1).chosen[0], 2000);
	assert_in_range(g_array_index(node_array, struct node, 1).chosen[1], 20, 100);
}

/* With this many entries, elimination leaves a core for conjugate gradients. */
static void a_sparse_system_is_solved(void **state)
{
	enum {
		SIZE = 500,
		ENTRIES = 2500
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	auto_ptr(sparse) sparse = sparse_create(SIZE);
	uint32_t rows[ENTRIES], columns[ENTRIES], entries[ENTRIES];
	double right_side[SIZE], solution[SIZE] = { 0 };

	for (int i = 0; i < ENTRIES; i++) {
		rows[i] = g_rand_int_range(random, 0, SIZE);
		columns[i] = (rows[i] + g_rand_int_range(random, 1, SIZE)) % SIZE;
		entries[i] = sparse_entry(sparse, rows[i], columns[i]);
	}

	double *matrix = sparse_clear(sparse);

	/* Unknown i is to be i. */
	for (int i = 0; i < SIZE; i++) {
		matrix[i] = 1;
		right_side[i] = i;
	}
	for (int i = 0; i < ENTRIES; i++) {
		double weight = g_rand_double(random), difference = (double)rows[i] - columns[i];

		matrix[rows[i]] += weight;
		matrix[columns[i]] += weight;
		matrix[entries[i]] -= weight;
		right_side[rows[i]] += weight * difference;
		right_side[columns[i]] -= weight * difference;
	}
	sparse_solve(sparse, right_side, solution);
	for (int i = 0; i < SIZE; i++)
		assert_float_equal(solution[i], i, 0.5);
}

static void the_portable_functions_agree_with_the_c_library(void **state)
{
	for (int i = -1000; i <= 1000; i++) {
		double power = i * 0.0617;

		assert_true(fabs(portable_exp(power) / exp(power) - 1) < 1e-11);
		assert_true(fabs(portable_log(exp(power)) - power) < 1e-11);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_random_program_gains_and_keeps_its_total),
		cmocka_unit_test(functions_that_run_equally_often_get_equal_counts),
		cmocka_unit_test(a_recursion_that_barely_ends_stays_finite),
		cmocka_unit_test(the_code_after_a_call_that_never_returns_gets_none_of_its_flow),
		cmocka_unit_test(counts_without_bias_stay_raw_however_few),
		cmocka_unit_test(only_look_ahead_is_corrected),
		cmocka_unit_test(the_order_in_which_edges_came_has_no_say),
		cmocka_unit_test(counts_stay_raw_without_the_code_that_ran),
		cmocka_unit_test(counts_that_no_run_could_give_make_valid_edges_or_stay_raw),
		cmocka_unit_test(
			a_loop_is_left_more_often_if_its_exits_were_seen_less_than_its_entries),
		cmocka_unit_test(a_sparse_system_is_solved),
		cmocka_unit_test(the_portable_functions_agree_with_the_c_library),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
