#include "record/sample/yield.h"

#include "base/clock.h"
#include "base/wording.h"

/* A verdict takes this much of the targets' CPU time, and one on samples so many of those. */
#define SHORTEST_STRETCH_NS (2 * NS_PER_SECOND)
#define FEWEST_SAMPLES 20

/* With fewer useful samples than one in this many, a source gives as good as none. */
#define SAMPLES_PER_USEFUL_ONE 20

/* Each CPU may have counted almost a period without a tick. */
#define MOST_PERIODS_WITHOUT_TICK 1000

struct yield yield_begin(const struct totals *totals)
{
	return (struct yield){ .before = *totals,
			       .ticks = totals->samples + totals->outsider_ticks,
			       .events = totals->counted_events,
			       .events_at_tick = totals->counted_events,
			       .alive_ns = totals->counted_ns };
}

/*
 * For how long a counter has been dead, or 0. Code that copies large blocks takes hardly a branch,
 * so a lack of samples proves nothing while the counter still moves.
 */
static uint64_t time_of_silence(struct yield *yield, struct pace pace, const struct totals *totals)
{
	uint64_t ticks = totals->samples + totals->outsider_ticks, events = totals->counted_events;

	if (ticks != yield->ticks)
		yield->events_at_tick = events;
	if (ticks != yield->ticks ||
	    (events != yield->events &&
	     (events - yield->events_at_tick) / pace.period < MOST_PERIODS_WITHOUT_TICK))
		yield->alive_ns = totals->counted_ns;
	yield->ticks = ticks;
	yield->events = events;

	uint64_t silent_ns = totals->counted_ns - yield->alive_ns;

	return silent_ns >= SHORTEST_STRETCH_NS ? silent_ns : 0;
}

static uint64_t samples_outside_code(const struct totals *totals)
{
	return totals->elsewhere[ELSEWHERE_KERNEL] + totals->elsewhere[ELSEWHERE_GUEST];
}

/* For how long the samples have held no branches, or 0. */
static uint64_t time_of_emptiness(struct yield *yield, bool on_timer, struct pace pace,
				  const struct totals *totals)
{
	const struct totals *before = &yield->before;
	uint64_t samples = totals->samples - before->samples;
	uint64_t outside = samples_outside_code(totals) - samples_outside_code(before);
	uint64_t empty = totals->lost[LOSS_EMPTY_STACK] - before->lost[LOSS_EMPTY_STACK];
	uint64_t useful = samples - MIN(samples, outside + empty);

	/* A timer ticks in the kernel too. Records that the hardware has wiped seem to lie there.
	 */
	if (on_timer)
		samples -= MIN(samples, outside);

	uint64_t busy_ns =
		on_timer ? samples * pace.period : totals->counted_ns - before->counted_ns;

	if (busy_ns < SHORTEST_STRETCH_NS || samples < FEWEST_SAMPLES)
		return 0;
	yield->before = *totals;
	if (useful * SAMPLES_PER_USEFUL_ONE > samples) {
		yield->has_been_good = true;
		return 0;
	}
	/* Hardware is taken away for good. What stops walks is a program, which may soon end. */
	return on_timer && yield->has_been_good ? 0 : busy_ns;
}

char *yield_judge(struct yield *yield, const struct sampler *sampler, struct pace pace,
		  const struct totals *totals)
{
	uint64_t silent_ns = time_of_silence(yield, pace, totals);
	uint64_t failed_ns = silent_ns ?: time_of_emptiness(yield, sampler->on_timer, pace, totals);

	if (!failed_ns)
		return NULL;
	return g_strdup_printf("%s gave %s in %s of the targets' CPU time",
			       source_name(sampler->ops->source),
			       silent_ns ? "no sample" : "samples without branches",
			       words_for_seconds(in_seconds(failed_ns)).text);
}
