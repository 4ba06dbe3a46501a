/* When a source counts as having failed. */
#include "base/clock.h"
#include "record/sample/yield.h"
#include "unit.h"

struct recording {
	struct sampler sampler;
	struct pace pace;
	struct totals totals;
	struct yield yield;
};

/* What one drain adds. */
struct drained {
	uint64_t counted_ms;
	uint64_t good;
	uint64_t empty;
	uint64_t in_kernel;
	uint64_t events;
	uint64_t outsiders;
};

static struct recording on_counter(uint64_t period)
{
	return (struct recording){ { &source_lbr }, { period, 1 } };
}

static struct recording on_timer(void)
{
	return (struct recording){ { &source_lookahead_on_timer, .on_timer = true },
				   { NS_PER_MS, 1 } };
}

static bool fails(struct recording *recording, struct drained drained)
{
	struct totals *totals = &recording->totals;

	totals->counted_ns += drained.counted_ms * NS_PER_MS;
	totals->counted_events += drained.events;
	totals->outsider_ticks += drained.outsiders;
	totals->samples += drained.good + drained.empty + drained.in_kernel;
	totals->lost[LOSS_EMPTY_STACK] += drained.empty;
	totals->elsewhere[ELSEWHERE_KERNEL] += drained.in_kernel;

	g_autofree char *failure =
		yield_judge(&recording->yield, &recording->sampler, recording->pace, totals);

	return failure;
}

static void a_counter_fails_whenever_busy_targets_give_no_branch(void **state)
{
	static const struct drained faults[] = { { 1100 },
						 { 1100, .events = 1000000000 },
						 { 1100, .empty = 500 },
						 { 1100, .in_kernel = 500 } };

	for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
		struct recording recording = on_counter(494441);

		assert_false(fails(&recording, (struct drained){ 5000, 3000 }));
		assert_false(fails(&recording, faults[i]));
		assert_true(fails(&recording, faults[i]));
	}
}

static void an_idle_target_slow_code_or_a_long_period_is_no_failure(void **state)
{
	struct recording usual = on_counter(494441), seldom = on_counter(1000000007);

	for (int drain = 0; drain < 100; drain++) {
		assert_false(fails(&usual, (struct drained){ 0 }));
		assert_false(fails(&seldom, (struct drained){ 10000, .events = 3000000000 }));
		assert_false(fails(&usual, (struct drained){ 10000, .events = 1000 }));
	}
	assert_false(fails(&usual, (struct drained){ 10000, .empty = 1 }));
	assert_false(
		fails(&usual, (struct drained){ 10000, .events = 1000000000, .outsiders = 2000 }));
}

static void walks_fail_only_if_they_have_never_worked(void **state)
{
	struct recording void_from_the_start = on_timer(), void_later = on_timer();

	assert_false(fails(&void_from_the_start, (struct drained){ .in_kernel = 100000 }));
	assert_true(fails(&void_from_the_start, (struct drained){ .good = 5, .empty = 2000 }));
	assert_false(fails(&void_later, (struct drained){ .good = 2000, .in_kernel = 100000 }));
	assert_false(fails(&void_later, (struct drained){ .empty = 100000 }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_counter_fails_whenever_busy_targets_give_no_branch),
		cmocka_unit_test(an_idle_target_slow_code_or_a_long_period_is_no_failure),
		cmocka_unit_test(walks_fail_only_if_they_have_never_worked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
