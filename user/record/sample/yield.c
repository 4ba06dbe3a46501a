#include "record/sample/yield.h"

#include "base/clock.h"
#include "base/wording.h"

/* A stretch has at least this much of the targets' CPU time, */
#define SHORTEST_STRETCH_NS (2 * NS_PER_SECOND)
/* and so many periods, even of code that waits for memory before each of its branches. */
#define FEWEST_PERIODS 20
#define SLOWEST_EVENT_NS 100

/* With fewer useful samples than one in this many, a source gives as good as none. */
#define SAMPLES_PER_USEFUL_ONE 20

static uint64_t samples_outside_code(const struct totals *totals)
{
	return totals->elsewhere[ELSEWHERE_KERNEL] + totals->elsewhere[ELSEWHERE_GUEST];
}

char *yield_judge(struct yield *yield, const struct sampler *sampler, struct pace pace,
		  const struct totals *totals)
{
	const struct totals *before = &yield->before;
	uint64_t samples = totals->samples - before->samples;
	uint64_t outside = samples_outside_code(totals) - samples_outside_code(before);
	uint64_t empty = totals->lost[LOSS_EMPTY_STACK] - before->lost[LOSS_EMPTY_STACK];
	uint64_t useful = samples - MIN(samples, outside + empty);

	/* A timer ticks in the kernel too. Records that the hardware has wiped seem to lie there.
	 */
	if (sampler->on_timer)
		samples -= outside;

	uint64_t busy_ns =
		sampler->on_timer ? samples * pace.period : totals->counted_ns - before->counted_ns;
	uint64_t periods = sampler->on_timer ? samples : busy_ns / SLOWEST_EVENT_NS / pace.period;

	if (busy_ns < SHORTEST_STRETCH_NS || periods < FEWEST_PERIODS)
		return NULL;
	yield->before = *totals;
	if (useful * SAMPLES_PER_USEFUL_ONE > samples) {
		yield->has_been_good = true;
		return NULL;
	}
	/* Hardware can be taken away. What stops walks is the code, and that may be a brief guest.
	 */
	if (sampler->on_timer && yield->has_been_good)
		return NULL;
	return g_strdup_printf("%s gave %s in %s of the targets' CPU time",
			       source_name(sampler->ops->source),
			       samples ? "samples without branches" : "no sample",
			       words_for_seconds(in_seconds(busy_ns)).text);
}
