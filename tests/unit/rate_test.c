/* Rate control, against a simulated target. */
#include "base/clock.h"
#include "record/sample/rate.h"
#include "unit.h"

#define INTERRUPT_NS 9000

struct world {
	double events_per_ns;
	double sample_ns;
	double daemon_share;   /* of the target's CPU time */
	double busy_share;     /* of a core */
	double outsider_share; /* likewise, or of several */
	double switch_share;   /* what enabled events add to the machine's switches, likewise */
};

struct outcome {
	double overhead;
	double frequency_hz;
	double outsiders_cost; /* as a share of a core */
	struct pace pace;
	int late_changes;
};

/* Two minutes, with 10% noise. The outcome is that of the second. */
static struct outcome simulate(struct sampling_options options, struct world world)
{
	struct sampler sampler = { .on_timer = world.events_per_ns == 1,
				   .interrupt_ns = INTERRUPT_NS };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct totals totals = { 0 }, half = { 0 };
	struct outcome outcome = { 0 };
	double all_samples = 0;
	struct rate rate;

	rate_init(&rate, &options, &sampler);
	rate_start(&rate, 0);
	for (uint64_t second = 1; second <= 120; second++) {
		double cpu_ns = world.busy_share * NS_PER_SECOND;
		double ticks_per_ns = world.events_per_ns / (double)pace_mean_period(rate.pace);
		double samples = cpu_ns * ticks_per_ns;

		all_samples += samples;
		totals.samples = (uint64_t)all_samples;
		totals.target_cpu_ns += (uint64_t)cpu_ns;
		totals.sampling_ns += (uint64_t)(samples * world.sample_ns *
						 g_rand_double_range(random, 0.95, 1.05));
		totals.daemon_ns += (uint64_t)(cpu_ns * world.daemon_share);
		totals.outsider_ns += (uint64_t)(world.outsider_share * NS_PER_SECOND *
						 ticks_per_ns * INTERRUPT_NS);
		totals.switching_ns +=
			(uint64_t)(world.switch_share * NS_PER_SECOND / rate.pace.thinning);

		struct pace pace = rate_decide(&rate, &totals, second * NS_PER_SECOND);

		outcome.late_changes +=
			second > 60 && pace_mean_period(pace) != pace_mean_period(rate.pace);
		outcome.pace = rate.pace = pace;
		if (second == 60)
			half = totals;
	}

	double cpu_ns = (double)(totals.target_cpu_ns - half.target_cpu_ns);

	outcome.overhead = (double)(totals_kernel_ns(&totals) - totals_kernel_ns(&half)) / cpu_ns +
			   world.daemon_share;
	outcome.outsiders_cost =
		(double)(totals.outsider_ns - half.outsider_ns) / 60 / NS_PER_SECOND;
	outcome.frequency_hz = (double)(totals.samples - half.samples) / cpu_ns * NS_PER_SECOND;
	return outcome;
}

static void it_settles_under_the_budget_but_not_far_under(void **state)
{
	for (int cost_us = 20; cost_us < 200; cost_us += 3) {
		struct outcome outcome = simulate((struct sampling_options){ .max_overhead = 0.01 },
						  (struct world){ 1, cost_us * 1000.0, 0.002, 2 });

		assert_true(outcome.overhead <= 0.01);
		assert_true(outcome.overhead >= 0.004);
		assert_int_equal(outcome.late_changes, 0);
	}
}

static void a_costly_daemon_does_not_stop_the_sampling(void **state)
{
	struct outcome outcome = simulate((struct sampling_options){ .max_overhead = 0.01 },
					  (struct world){ 1, 10000, 0.5, 1 });

	assert_true(outcome.frequency_hz > 100 && outcome.frequency_hz <= 300);
}

static void a_nearly_idle_target_keeps_its_rate(void **state)
{
	struct outcome outcome = simulate((struct sampling_options){ .max_overhead = 0.01 },
					  (struct world){ 1, 10000, 0.02, 0.02 });

	assert_true(outcome.frequency_hz > 240);
}

static void a_frequency_is_just_off_the_beat_on_the_timer_and_near_on_hardware(void **state)
{
	struct sampling_options options = { .frequency_hz = 1000, .max_overhead = 0.0001 };

	assert_in_range(simulate(options, (struct world){ 1, 50000, 0, 1 }).frequency_hz, 990, 997);
	for (int percent = 10; percent < 100; percent += 7) {
		double hz = simulate(options, (struct world){ percent / 100.0, 50000, 0, 1 })
				    .frequency_hz;

		assert_true(hz > 600 && hz < 1450);
	}
}

static void cheap_samples_do_not_keep_idle_cpus_awake(void **state)
{
	struct outcome outcome = simulate((struct sampling_options){ .max_overhead = 0.01 },
					  (struct world){ 1, 2000, 0, 1 });

	assert_in_range(outcome.frequency_hz, 130, 280);
}

static void a_sleeping_target_gets_the_slowest_rate(void **state)
{
	struct outcome outcome = simulate((struct sampling_options){ .max_overhead = 0.01 },
					  (struct world){ 1, 100000, 0, 0 });

	assert_true(outcome.pace.period > 250 * NS_PER_MS);
}

/* Each has an equal share of 8 cores, and a ninth core runs a program that nobody records. */
static void any_number_of_recorders_cost_an_outsider_a_fifth_of_the_budget(void **state)
{
	for (int recorders = 1; recorders <= 50; recorders++) {
		double own = 8.0 / recorders;
		struct outcome outcome = simulate((struct sampling_options){ .max_overhead = 0.01 },
						  (struct world){ 1, 100000, 0, own, 9 - own });

		assert_true(recorders * outcome.outsiders_cost / (9 - own) <= 0.002);
		assert_true(outcome.overhead <= 0.01);
		assert_true(outcome.frequency_hz * recorders > 60);
	}
}

static void windows_keep_the_cost_of_switches_within_the_budget(void **state)
{
	for (int per_mille = 1; per_mille <= 500; per_mille += 1 + per_mille / 3) {
		struct outcome outcome =
			simulate((struct sampling_options){ .max_overhead = 0.01 },
				 (struct world){ 0.2, 15000, 0, 1, 0, per_mille / 1000.0 });

		assert_true(outcome.overhead <= 0.01);
		assert_int_equal(outcome.pace.thinning > 1, per_mille > 3);
		assert_true(outcome.frequency_hz * MAX(outcome.pace.thinning / 8, 1) > 90);
		assert_in_range(outcome.late_changes, 0, 1);
	}
}

static void a_fixed_rate_never_takes_a_whole_cpu(void **state)
{
	struct outcome ticks =
		simulate((struct sampling_options){ .frequency_hz = 100000, .max_overhead = 0.01 },
			 (struct world){ 1, INTERRUPT_NS, 0, 1, 1 });
	struct outcome walks =
		simulate((struct sampling_options){ .frequency_hz = 5000, .max_overhead = 0.01 },
			 (struct world){ 1, 900000, 0, 1 });

	assert_true(ticks.outsiders_cost > 0.1 && ticks.outsiders_cost <= 0.25);
	assert_true(walks.overhead > 0.3 && walks.overhead <= 0.75);
}

static struct rate rate_for(struct sampling_options options, bool on_timer)
{
	struct rate rate;

	rate_init(&rate, &options, &(struct sampler){ .on_timer = on_timer, .interrupt_ns = 1000 });
	return rate;
}

static void a_timer_stays_below_the_kernels_limit(void **state)
{
	for (int limit_hz = 250; limit_hz <= 100000; limit_hz += 250) {
		struct rate rate = rate_for(
			(struct sampling_options){ .frequency_hz = 5000, .max_overhead = 0.01 },
			true);
		uint64_t period = rate_avoid_throttling(&rate, rate.pace, limit_hz, 0).period;

		assert_true(period * limit_hz >= NS_PER_SECOND * 3 / 2);
		assert_int_equal(period == rate.pace.period, limit_hz >= 7500);
	}
}

/* The kernel takes `limit_hz` samples a second of the code's, at most. */
static void a_throttled_counter_slows_down_at_once_and_stays_there(void **state)
{
	const double limit_hz = 2000;

	for (int percent = 1; percent < 500; percent += 7) {
		struct rate rate = rate_for((struct sampling_options){ .period = 17 }, false);
		const struct pace asked = rate.pace;
		double events_hz = percent / 100.0 * NS_PER_SECOND;

		assert_int_equal(rate_avoid_throttling(&rate, asked, limit_hz, 0.01).period, 17);
		rate.pace = rate_avoid_throttling(&rate, asked, limit_hz,
						  1 - limit_hz / (events_hz / 17));
		assert_true(events_hz / (double)rate.pace.period <= limit_hz / 1.49);
		assert_true(rate.pace.period == 61813 ||
			    events_hz / (double)rate.pace.period > limit_hz / 3.1);
		assert_int_equal(rate_avoid_throttling(&rate, asked, limit_hz, 0).period,
				 rate.pace.period);
	}
}

/* Hardening guides set the limit to 1. Each sample then stops the event for half a tick. */
static void one_sample_in_a_tick_still_gives_one_every_few_ticks(void **state)
{
	static const double ticks_hz[] = { 100, 250, 300, 1000 };

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(ticks_hz); i++) {
		struct rate rate = rate_for(
			(struct sampling_options){ .frequency_hz = 1000, .max_overhead = 0.01 },
			i % 2);
		double tick_ns = NS_PER_SECOND / (rate.tick_hz = ticks_hz[i / 2]);

		for (int drain = 0; drain < 20; drain++) {
			double due = tick_ns / (double)rate.pace.period;
			double withheld = fmax(due - 1, fmin(due, 1) / 2);

			rate.pace = rate_avoid_throttling(&rate, rate.pace, rate.tick_hz,
							  withheld / (1 + withheld));
		}
		assert_in_range(rate.pace.period, 1.5 * tick_ns, 4 * tick_ns);
	}
}

static void a_stretched_period_is_near_and_one_of_few(void **state)
{
	const struct pace pace = { 100003, 4 };
	uint64_t last = 0;
	int periods = 0;

	assert_int_equal(pace_stretched_period(pace, 1.05), 400012);
	for (int percent = 100; percent <= 800; percent++) {
		uint64_t period = pace_stretched_period(pace, percent / 100.0);

		assert_float_equal((double)period / 4000.12 / percent, 1, 0.1);
		periods += period != last;
		last = period;
	}
	assert_int_equal(periods, 13);

	/* A window that stayed open twice as long, and one that never closed. */
	assert_int_equal(pace_stretched_period(pace, 0.5), 200006);
	assert_int_equal(pace_stretched_period(pace, 0), 100003);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_settles_under_the_budget_but_not_far_under),
		cmocka_unit_test(cheap_samples_do_not_keep_idle_cpus_awake),
		cmocka_unit_test(a_sleeping_target_gets_the_slowest_rate),
		cmocka_unit_test(any_number_of_recorders_cost_an_outsider_a_fifth_of_the_budget),
		cmocka_unit_test(windows_keep_the_cost_of_switches_within_the_budget),
		cmocka_unit_test(a_fixed_rate_never_takes_a_whole_cpu),
		cmocka_unit_test(a_timer_stays_below_the_kernels_limit),
		cmocka_unit_test(a_throttled_counter_slows_down_at_once_and_stays_there),
		cmocka_unit_test(one_sample_in_a_tick_still_gives_one_every_few_ticks),
		cmocka_unit_test(a_stretched_period_is_near_and_one_of_few),
		cmocka_unit_test(a_costly_daemon_does_not_stop_the_sampling),
		cmocka_unit_test(a_nearly_idle_target_keeps_its_rate),
		cmocka_unit_test(
			a_frequency_is_just_off_the_beat_on_the_timer_and_near_on_hardware),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
