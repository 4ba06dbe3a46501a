/* The statistics of `bench`, against published values and simulated machines. */
#include "bench/saving.h"

#include <math.h>

#include "unit.h"

#define TRIALS 2000
#define MOST_ROUNDS 25

static void students_bounds_are_those_of_the_tables(void **state)
{
	assert_float_equal(student_bound(0.05, 1), 12.706, 0.001);
	assert_float_equal(student_bound(0.05, 2), 4.303, 0.001);
	assert_float_equal(student_bound(0.05, 9), 2.262, 0.001);
	assert_float_equal(student_bound(0.01, 5), 4.032, 0.001);
	assert_float_equal(student_bound(0.01, 30), 2.750, 0.001);
	assert_float_equal(student_bound(0.05, 100000), 1.960, 0.003);
}

/* The logarithms of 0.8, 0.9 and 1 have the mean -0.10950 and the standard error 0.06445. */
static void a_worked_example(void **state)
{
	struct ratios ratios = { 0 };

	ratios_add(&ratios, 1, 0.8);
	assert_true(isnan(saving_estimate(&ratios, 1).interval_percent));
	assert_false(saving_estimate(&ratios, 1).is_told_apart);
	ratios_add(&ratios, 2, 1.8);
	ratios_add(&ratios, 4, 4);

	struct saving saving = saving_estimate(&ratios, 1);

	assert_float_equal(saving.percent, 10.372, 0.001);
	assert_float_equal(saving.interval_percent, 89.628 * expm1(9.925 * 0.06445), 0.05);
	assert_false(saving.is_told_apart || saving.is_settled);
}

static void a_steady_difference_below_the_resolution_is_not_claimed(void **state)
{
	struct ratios ratios = { 0 };

	for (int round = 0; round < 100; round++)
		ratios_add(&ratios, 1, 0.997);
	assert_true(saving_estimate(&ratios, 1).is_settled);
	assert_false(saving_estimate(&ratios, 1).is_told_apart);
}

/* Normal, and in one run of ten three times as large. */
static double noise(GRand *random, double deviation)
{
	double normal =
		sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));

	return exp(deviation * normal * (g_rand_int_range(random, 0, 10) ? 1 : 3));
}

/* Whether any comparison claims a difference, when all stop as early as they may. */
static bool tells_apart(GRand *random, double ratio, double deviation, unsigned int comparisons)
{
	g_autofree struct ratios *ratios = g_new0(struct ratios, comparisons);
	bool is_settled = false, is_told_apart = false;

	for (int round = 0; round < MOST_ROUNDS && !is_settled; round++) {
		double baseline = noise(random, deviation);

		is_settled = true;
		is_told_apart = false;
		for (unsigned int i = 0; i < comparisons; i++) {
			ratios_add(&ratios[i], baseline, ratio * noise(random, deviation));

			struct saving saving = saving_estimate(&ratios[i], comparisons);

			is_settled &= saving.is_settled;
			is_told_apart |= saving.is_told_apart;
		}
	}
	return is_told_apart;
}

static int percent_told_apart(double ratio, double deviation, unsigned int comparisons)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int count = 0;

	for (int trial = 0; trial < TRIALS; trial++)
		count += tells_apart(random, ratio, deviation, comparisons);
	return (int)ceil(100.0 * count / TRIALS);
}

static void equal_commands_are_seldom_told_apart(void **state)
{
	skip_if_emulated("so many trials are too slow to emulate");
	assert_in_range(percent_told_apart(1, 0.005, 1), 0, 2);
	assert_in_range(percent_told_apart(1, 0.1, 1), 0, 2);
	assert_in_range(percent_told_apart(1, 0.1, 5), 0, 2);
}

static void two_percent_is_found_in_noise_of_one(void **state)
{
	skip_if_emulated("so many trials are too slow to emulate");
	assert_in_range(percent_told_apart(0.98, 0.01, 1), 90, 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(students_bounds_are_those_of_the_tables),
		cmocka_unit_test(a_worked_example),
		cmocka_unit_test(a_steady_difference_below_the_resolution_is_not_claimed),
		cmocka_unit_test(equal_commands_are_seldom_told_apart),
		cmocka_unit_test(two_percent_is_found_in_noise_of_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
