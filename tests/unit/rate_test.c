/* Rate control, against a simulated target. */
#include "base/clock.h"
#include "record/rate.h"
#include "unit.h"

struct world {
	double events_per_ns;
	double sample_ns;
	double daemon_share; /* of the target's CPU time */
	double busy_share;   /* of a core */
};

struct outcome {
	double overhead;
	double frequency_hz;
	int late_changes;
};

/* Two minutes, with 10% noise. The outcome is that of the second. */
static struct outcome simulate(struct record_options options, struct world world)
{
	struct sampler sampler = { .on_timer = world.events_per_ns == 1, .interrupt_ns = 9000 };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct totals totals = { 0 }, half = { 0 };
	struct outcome outcome = { 0 };
	struct rate rate;

	rate_init(&rate, &options, &sampler);
	rate_start(&rate, 0);
	for (uint64_t second = 1; second <= 120; second++) {
		double cpu_ns = world.busy_share * NS_PER_SECOND;
		double samples = cpu_ns * world.events_per_ns / (double)rate.period;

		totals.samples += (uint64_t)samples;
		totals.target_cpu_ns += (uint64_t)cpu_ns;
		totals.sampling_ns += (uint64_t)(samples * world.sample_ns *
						 g_rand_double_range(random, 0.95, 1.05));
		totals.daemon_ns += (uint64_t)(cpu_ns * world.daemon_share);

		uint64_t period = rate_decide(&rate, &totals, second * NS_PER_SECOND);

		outcome.late_changes += second > 60 && period != rate.period;
		rate.period = period;
		if (second == 60)
			half = totals;
	}

	double cpu_ns = (double)(totals.target_cpu_ns - half.target_cpu_ns);

	outcome.overhead =
		(double)(totals.sampling_ns - half.sampling_ns) / cpu_ns + world.daemon_share;
	outcome.frequency_hz = (double)(totals.samples - half.samples) / cpu_ns * NS_PER_SECOND;
	return outcome;
}

static void it_settles_under_the_budget_but_not_far_under(void **state)
{
	for (int cost_us = 2; cost_us < 200; cost_us += 3) {
		struct outcome outcome = simulate((struct record_options){ .max_overhead = 0.01 },
						  (struct world){ 1, cost_us * 1000.0, 0.002, 2 });

		assert_true(outcome.overhead <= 0.01);
		assert_true(outcome.overhead >= 0.004);
		assert_int_equal(outcome.late_changes, 0);
	}
}

static void a_costly_daemon_does_not_stop_the_sampling(void **state)
{
	struct outcome outcome = simulate((struct record_options){ .max_overhead = 0.01 },
					  (struct world){ 1, 10000, 0.5, 1 });

	assert_true(outcome.frequency_hz > 100 && outcome.frequency_hz <= 300);
}

static void a_nearly_idle_target_keeps_its_rate(void **state)
{
	struct outcome outcome = simulate((struct record_options){ .max_overhead = 0.01 },
					  (struct world){ 1, 10000, 0.02, 0.02 });

	assert_true(outcome.frequency_hz > 400);
}

static void a_frequency_is_just_off_the_beat_on_the_timer_and_near_on_hardware(void **state)
{
	struct record_options options = { .frequency_hz = 1000, .max_overhead = 0.0001 };

	assert_in_range(simulate(options, (struct world){ 1, 50000, 0, 1 }).frequency_hz, 990, 997);
	for (int percent = 10; percent < 100; percent += 7) {
		double hz = simulate(options, (struct world){ percent / 100.0, 50000, 0, 1 })
				    .frequency_hz;

		assert_true(hz > 600 && hz < 1450);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_settles_under_the_budget_but_not_far_under),
		cmocka_unit_test(a_costly_daemon_does_not_stop_the_sampling),
		cmocka_unit_test(a_nearly_idle_target_keeps_its_rate),
		cmocka_unit_test(
			a_frequency_is_just_off_the_beat_on_the_timer_and_near_on_hardware),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
