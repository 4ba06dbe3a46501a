#include "record/sample/meter.h"

#include "base/clock.h"
#include "record/broker/procfs.h"

/* Only where they cost something, as counting them takes a while on a large machine. */
static uint64_t context_switches(const struct meter *meter)
{
	return meter->sampler->switch_ns ? procfs_context_switches() : 0;
}

void meter_start(struct meter *meter)
{
	meter->context_switches = context_switches(meter);
	meter->time_ns = monotonic_ns();
}

/* How far `total` has grown past `*taken`, which then catches up. */
static uint64_t take_growth(uint64_t total, uint64_t *taken)
{
	uint64_t growth = total - MIN(total, *taken);

	*taken += growth;
	return growth;
}

uint64_t meter_read(struct meter *meter, struct pace pace, const struct table_header *header,
		    struct totals *totals)
{
	const struct sampler *sampler = meter->sampler;
	const struct target_tally before = meter->tally;
	const struct target_tally now = meter->tally = membership_tally(meter->membership);
	uint64_t elapsed_ns = take_growth(monotonic_ns(), &meter->time_ns);
	uint64_t enabled_ns = take_growth(events_enabled_ns(meter->events), &meter->enabled_ns);
	uint64_t switches = take_growth(context_switches(meter), &meter->context_switches);
	uint64_t outsider_ticks = now.outsider_ticks - before.outsider_ticks;
	uint64_t clock_ticks = now.clock_ticks - before.clock_ticks;
	uint64_t outsider_clock_ticks = now.outsider_clock_ticks - before.outsider_clock_ticks;

	/* The timer is the sampling event itself, or else the clock beside it. */
	uint64_t timer_ns = sampler->on_timer ? pace.period : sampler->clock_period_ns;
	uint64_t target_ticks = sampler->on_timer ? header->samples : clock_ticks;
	uint64_t busy_ticks =
		target_ticks + (sampler->on_timer ? outsider_ticks : outsider_clock_ticks);
	uint64_t all_ticks = elapsed_ns * events_cpus(meter->events) / timer_ns;

	totals->target_cpu_ns += target_ticks * timer_ns;
	totals->sampling_ns += header->busy_ns + header->samples * sampler->interrupt_ns;
	totals->outsider_ns += (outsider_ticks + outsider_clock_ticks) * sampler->interrupt_ns;
	totals->switching_ns +=
		(unsigned __int128)switches * sampler->switch_ns * enabled_ns / MAX(elapsed_ns, 1);
	totals->upkeep_ns +=
		now.following_ns - before.following_ns + clock_ticks * sampler->interrupt_ns;
	totals->idle_ns += (all_ticks - MIN(all_ticks, busy_ticks)) * sampler->interrupt_ns;
	return target_ticks * timer_ns;
}
