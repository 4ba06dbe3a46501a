#include "record/sample/meter.h"

#include "base/clock.h"
#include "record/broker/procfs.h"

/* A few may be lost at any rate, as when a CPU has had no tick for a while. */
#define FEWEST_THROTTLED_SAMPLES 4

struct meter {
	const struct sampler *sampler;
	const struct membership *membership;
	struct events *events;
	uint32_t cpus;
	/* At the last reading. */
	GArray *tallies; /* struct target_tally, by CPU */
	uint64_t context_switches;
	uint64_t enabled_ns;
	uint64_t overdue_ns;
	uint64_t time_ns;
	double planned_share; /* of the time for which the events were enabled */
	uint64_t *periods;    /* by CPU */
	double throttled_share;
	/* What is not in the totals yet. */
	double throttled_samples;
	double multiplexed_samples;
	uint64_t counted_ns;
	uint64_t countable_ticks; /* at the end of the last window or gap */
};

/* Only where they cost something, as counting them takes a while on a large machine. */
static uint64_t context_switches(const struct meter *meter)
{
	return meter->sampler->switch_ns ? procfs_context_switches() : 0;
}

/* The clock's ticks that found a target in a mode that the counter counts. */
static uint64_t countable_ticks(const struct meter *meter, const struct target_tally *tally)
{
	const struct perf_event_attr *counter = &meter->sampler->events[0].attr;

	return (counter->exclude_user ? 0 : tally->user_clock_ticks) +
	       (counter->exclude_kernel ? 0 : tally->clock_ticks - tally->user_clock_ticks);
}

static struct target_tally sum_of(const GArray *tallies)
{
	struct target_tally sum = { 0 };

	array_for_each(const struct target_tally, tally, tallies) {
		sum.outsider_ticks += tally->outsider_ticks;
		sum.clock_ticks += tally->clock_ticks;
		sum.user_clock_ticks += tally->user_clock_ticks;
		sum.outsider_clock_ticks += tally->outsider_clock_ticks;
		sum.following_ns += tally->following_ns;
	}
	return sum;
}

struct meter *meter_create(const struct sampler *sampler, const struct membership *membership,
			   struct events *events)
{
	struct meter meter = { sampler, membership, events, table_cpus(sampler->table),
			       membership_tallies(membership) };
	const struct target_tally sum = sum_of(meter.tallies);

	meter.periods = g_new0(uint64_t, meter.cpus);
	meter.countable_ticks = countable_ticks(&meter, &sum);
	meter.context_switches = context_switches(&meter);
	meter.time_ns = monotonic_ns();
	return g_memdup2(&meter, sizeof(meter));
}

void meter_destroy(struct meter *meter)
{
	if (!meter)
		return;
	g_array_unref(meter->tallies);
	g_free(meter->periods);
	g_free(meter);
}

/* How far `total` has grown past `*taken`, which then catches up. */
static uint64_t take_growth(uint64_t total, uint64_t *taken)
{
	uint64_t growth = total - MIN(total, *taken);

	*taken += growth;
	return growth;
}

static void add_counted_time(struct meter *meter, const struct target_tally *sum)
{
	uint64_t ticks = take_growth(countable_ticks(meter, sum), &meter->countable_ticks);

	if (events_are_enabled(meter->events))
		meter->counted_ns += ticks * meter->sampler->clock_period_ns;
}

void meter_end_window(struct meter *meter)
{
	g_autoptr(GArray) tallies = membership_tallies(meter->membership);
	const struct target_tally sum = sum_of(tallies);

	add_counted_time(meter, &sum);
}

/* Returns how many of the targets' samples the kernel's limit withheld on that CPU. */
static double read_cpu(struct meter *meter, struct pace pace, uint32_t cpu,
		       const struct target_tally *now, double running_share)
{
	const struct target_tally *before =
		&g_array_index(meter->tallies, struct target_tally, cpu);
	double taken = (double)table_closed_samples(meter->sampler->table, cpu);
	double throttled = (double)(now->throttled - before->throttled) / PARTS_OF_A_SAMPLE;
	double all_taken = taken + (double)(now->outsider_ticks - before->outsider_ticks);
	double all_throttled =
		throttled +
		(double)(now->outsider_throttled - before->outsider_throttled) / PARTS_OF_A_SAMPLE;
	double due;

	if (running_share > 0) {
		due = (taken + throttled) / running_share;
	} else {
		uint64_t ticks = countable_ticks(meter, now) - countable_ticks(meter, before);

		due = taken + throttled +
		      (double)(ticks * meter->sampler->clock_period_ns) * GUESSED_EVENTS_PER_NS /
			      (double)pace_mean_period(pace);
	}
	meter->periods[cpu] =
		pace_stretched_period(pace, taken ? meter->planned_share * due / taken : 1);
	meter->multiplexed_samples += due - (taken + throttled);
	if (all_taken && all_throttled >= FEWEST_THROTTLED_SAMPLES)
		meter->throttled_share =
			fmax(meter->throttled_share, all_throttled / (all_taken + all_throttled));
	return throttled;
}

static uint64_t take_whole(double *number)
{
	double whole;

	*number = modf(*number, &whole);
	return (uint64_t)whole;
}

/* Takes `tallies`. Returns how many of the targets' samples the kernel's limit withheld. */
static uint64_t read_shortfall(struct meter *meter, struct pace pace, GArray *tallies,
			       struct totals *totals)
{
	g_autofree double *running_shares = g_new(double, meter->cpus);

	totals->counted_events +=
		events_take_running_shares(meter->events, running_shares, meter->cpus);
	meter->throttled_share = 0;
	for (uint32_t cpu = 0; cpu < MIN(meter->cpus, tallies->len); cpu++)
		meter->throttled_samples += read_cpu(
			meter, pace, cpu, &g_array_index(tallies, struct target_tally, cpu),
			running_shares[cpu]);
	g_array_unref(meter->tallies);
	meter->tallies = tallies;

	uint64_t throttled = take_whole(&meter->throttled_samples);

	totals->lost[LOSS_THROTTLED] += throttled;
	totals->lost[LOSS_MULTIPLEXED] += take_whole(&meter->multiplexed_samples);
	return throttled;
}

uint64_t meter_read(struct meter *meter, struct pace pace, const struct table_header *header,
		    struct totals *totals)
{
	const struct sampler *sampler = meter->sampler;
	const struct target_tally before = sum_of(meter->tallies);
	uint64_t overdue_ns = take_growth(events_overdue_ns(meter->events), &meter->overdue_ns);
	uint64_t enabled_ns = take_growth(events_enabled_ns(meter->events), &meter->enabled_ns);

	meter->planned_share = 1 - fmin((double)overdue_ns / (double)MAX(enabled_ns, 1), 1);

	uint64_t throttled =
		read_shortfall(meter, pace, membership_tallies(meter->membership), totals);
	const struct target_tally now = sum_of(meter->tallies);
	uint64_t elapsed_ns = take_growth(monotonic_ns(), &meter->time_ns);
	uint64_t switches = take_growth(context_switches(meter), &meter->context_switches);
	uint64_t outsider_ticks = now.outsider_ticks - before.outsider_ticks;
	uint64_t clock_ticks = now.clock_ticks - before.clock_ticks;
	uint64_t outsider_clock_ticks = now.outsider_clock_ticks - before.outsider_clock_ticks;

	/* The timer is the sampling event itself, or else the clock beside it. */
	uint64_t timer_ns = sampler->on_timer ? pace.period : sampler->clock_period_ns;
	uint64_t target_ticks = sampler->on_timer ? header->samples + throttled : clock_ticks;
	uint64_t busy_ticks =
		target_ticks + (sampler->on_timer ? outsider_ticks : outsider_clock_ticks);
	uint64_t all_ticks = elapsed_ns * events_cpus(meter->events) / timer_ns;

	add_counted_time(meter, &now);
	totals->counted_ns += meter->counted_ns;
	meter->counted_ns = 0;
	totals->outsider_ticks += outsider_ticks;
	totals->target_cpu_ns += target_ticks * timer_ns;
	totals->sampling_ns += header->busy_ns + header->samples * sampler->interrupt_ns;
	totals->outsider_ns += outsider_ticks * sampler->interrupt_ns;
	totals->switching_ns +=
		(unsigned __int128)switches * sampler->switch_ns * enabled_ns / MAX(elapsed_ns, 1);
	/* No period makes the clock cheaper, so its ticks must not pass for the sampling event's.
	 */
	totals->upkeep_ns += now.following_ns - before.following_ns +
			     (clock_ticks + outsider_clock_ticks) * sampler->interrupt_ns;
	totals->idle_ns += (all_ticks - MIN(all_ticks, busy_ticks)) * sampler->interrupt_ns;
	return target_ticks * timer_ns;
}

uint64_t meter_period(const struct meter *meter, uint32_t cpu)
{
	return meter->periods[cpu];
}

double meter_throttled_share(const struct meter *meter)
{
	return meter->throttled_share;
}
