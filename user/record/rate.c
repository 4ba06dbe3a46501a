#include "record/rate.h"

#include <math.h>

#include "base/clock.h"

/*
 * In nanoseconds or hardware events. Each is the first prime above 10^5 / golden ratio * 2^n: far
 * from any round number, so that no periodic workload stays in step with it. Each period in use is
 * a stratum to store, so there are few.
 */
static const uint64_t ladder[] = { 61813,   123619,  247223,   494441,	 988859,   1977709,
				   3955421, 7910849, 15821759, 31643347, 63286681, 126573361 };

#define GUESSED_EVENTS_PER_NS 0.3

/* Shares of the budget. */
#define AIM 0.75	      /* leaves room for what we cannot measure, such as cold caches */
#define FIRST_AIM 0.5	      /* before anything has been measured */
#define LEAST_FOR_SAMPLES 0.3 /* however much the daemon takes */

/* A faster rate must fit with this much to spare, or noise would move it back and forth. */
#define SPEED_UP_MARGIN 1.15

/* Not charged to the budget, so that a nearly idle target is still sampled. */
#define FREE_SHARE_OF_A_CORE 0.0005
#define NEARLY_IDLE_SHARE_OF_A_CORE 0.1

/* A decision takes one or the other. */
#define ENOUGH_SAMPLES 200
#define ENOUGH_CPU_NS (2 * NS_PER_SECOND)

/* The start ends with either: so many samples, or decoding for as long as this CPU time earns. */
#define WARM_UP_SAMPLES 1000
#define WARM_UP_CPU_NS (25 * NS_PER_SECOND)

/* A round -F, such as 100, would fall in step with a workload that has a timer of its own. */
#define OFF_THE_BEAT 1.0061803

static uint64_t ladder_at_least(double period)
{
	size_t step = 0;

	while (step + 1 < G_N_ELEMENTS(ladder) && (double)ladder[step] < period)
		step++;
	return ladder[step];
}

void rate_init(struct rate *rate, const struct record_options *options,
	       const struct sampler *sampler)
{
	double events_per_ns = sampler->on_timer ? 1 : GUESSED_EVENTS_PER_NS;
	double sample_ns = (double)(sampler->interrupt_ns + sampler->program_ns);
	double period_ns = options->frequency_hz ? NS_PER_SECOND / options->frequency_hz
						 : sample_ns / (FIRST_AIM * options->max_overhead);

	*rate = (struct rate){
		.period = options->period,
		.fixed = options->period || (options->frequency_hz && sampler->on_timer),
		.frequency_hz = options->frequency_hz,
		.budget = options->max_overhead,
	};
	if (!rate->period)
		rate->period = rate->fixed ? (uint64_t)llround(period_ns * OFF_THE_BEAT)
					   : ladder_at_least(period_ns * events_per_ns);
}

void rate_start(struct rate *rate, uint64_t now_ns)
{
	rate->start_ns = now_ns;
}

/* The daemon's cost comes in lumps, at start-up and each interval, so it is averaged over the whole
 * run. */
static double budget_for_samples(const struct rate *rate, const struct totals *totals,
				 uint64_t now_ns)
{
	double elapsed_ns = (double)(now_ns - rate->start_ns);
	double daemon_ns = (double)totals->daemon_ns - (double)totals->decoding_ns;

	if ((double)totals->target_cpu_ns < NEARLY_IDLE_SHARE_OF_A_CORE * elapsed_ns)
		daemon_ns -= FREE_SHARE_OF_A_CORE * elapsed_ns;

	double daemon_share = fmax(daemon_ns, 0) / (double)totals->target_cpu_ns;

	return fmax(AIM * rate->budget - daemon_share, LEAST_FOR_SAMPLES * rate->budget);
}

uint64_t rate_decide(struct rate *rate, const struct totals *totals, uint64_t now_ns)
{
	const struct totals *before = &rate->at_last_decision;
	double samples = (double)(totals->samples - before->samples);
	double cpu_ns = (double)(totals->target_cpu_ns - before->target_cpu_ns);
	double sampling_ns = (double)(totals->sampling_ns - before->sampling_ns);

	/* Most decoding happens once, at the start, where slowing down would only drag it out. */
	if (totals->samples > WARM_UP_SAMPLES ||
	    (double)totals->decoding_ns > rate->budget * WARM_UP_CPU_NS)
		sampling_ns += (double)(totals->decoding_ns - before->decoding_ns);
	if (rate->fixed || !cpu_ns || (samples < ENOUGH_SAMPLES && cpu_ns < ENOUGH_CPU_NS))
		return rate->period;
	rate->at_last_decision = *totals;

	/* How many times too many samples there are. A frequency takes the nearest step. */
	double excess = rate->frequency_hz
				? samples / (cpu_ns / NS_PER_SECOND * rate->frequency_hz) / M_SQRT2
				: sampling_ns / fmax(cpu_ns - sampling_ns, 1) /
					  budget_for_samples(rate, totals, now_ns);
	double period = (double)rate->period;

	if (excess > 1)
		return ladder_at_least(period * excess);

	/* Few samples may only mean a spell in the kernel, so go no more than two steps. */
	uint64_t faster = ladder_at_least(period * fmax(excess * SPEED_UP_MARGIN, 0.2));

	return MIN(faster, rate->period);
}
