#include "record/sample/rate.h"

#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/sample/cost.h"

/*
 * In nanoseconds or hardware events. Each is the first prime above 10^5 / golden ratio * 2^n: far
 * from any round number, so that no periodic workload stays in step with it. Each period in use is
 * a stratum to store, so there are few.
 */
static const uint64_t ladder[] = { 61813,    123619,	247223,	  494441,   988859,
				   1977709,  3955421,	7910849,  15821759, 31643347,
				   63286681, 126573361, 253146739 };

/* Shares of the budget. */
#define AIM 0.75	      /* leaves room for what we cannot measure, such as cold caches */
#define FIRST_AIM 0.5	      /* before anything has been measured */
#define LEAST_FOR_SAMPLES 0.3 /* however much the daemon takes */

/*
 * Ticks of other programs get this much. Since it is a share of the targets' time, any number of
 * recorders with targets of their own cost the machine no more than that share of its time.
 */
#define OUTSIDERS_AIM 0.18
#define SWITCHES_AIM 0.3
#define IDLE_AIM 0.25 /* this one of an idle CPU's time, which only the timer takes */

#define MOST_THINNING 1024
/* Within a window, samples come at most this many times faster than the budget allows overall. */
#define MOST_CROWDING 8

/* A faster rate must fit with this much to spare, or noise would move it back and forth. */
#define SPEED_UP_MARGIN 1.15

/* Not charged to the budget, so that a nearly idle target is still sampled. */
#define FREE_SHARE_OF_A_CORE 0.0005
#define NEARLY_IDLE_SHARE_OF_A_CORE 0.1

/* A decision takes one or the other. */
#define ENOUGH_SAMPLES 200
#define ENOUGH_CPU_NS (2 * NS_PER_SECOND)

/* After this long without either, it is at least known that the targets are quiet. */
#define QUIET_NS (3 * NS_PER_SECOND)
/* A job that runs every minute should find the rate where it left it, if nobody else pays. */
#define FREE_OUTSIDERS_SHARE_OF_A_CORE 0.00002
#define ASLEEP_NS (100 * NS_PER_SECOND)
#define ASLEEP_SHARE_OF_A_CORE 0.001

/*
 * The kernel throttles a timer by the number of its ticks, whatever they cost. So even at a fixed
 * rate, they may take no more than this of any CPU, and this of one that runs a target.
 */
#define MOST_FOR_TICKS 0.25
#define MOST_FOR_SAMPLES 0.75

/*
 * The kernel stops an event that fires too often, and so takes most from the densest code. Once it
 * withholds this share of a CPU's samples, the period grows until there is this much room.
 */
#define MOST_THROTTLED 0.02
#define ROOM_BELOW_LIMIT 1.5

/*
 * At a limit of one sample in a tick, each costs the event half a tick. That makes this share even
 * where there is such room, and 2% would take a period of 25 ticks.
 */
#define UNAVOIDABLY_THROTTLED (0.5 / (ROOM_BELOW_LIMIT + 0.5))

/* A round -F, such as 100, would fall in step with a workload that has a timer of its own. */
#define OFF_THE_BEAT 1.0061803

static uint64_t ladder_at_least(double period)
{
	size_t step = 0;

	while (step + 1 < G_N_ELEMENTS(ladder) && (double)ladder[step] < period)
		step++;
	return ladder[step];
}

static uint64_t harmless_period(const struct rate *rate, uint64_t period, double cost_ns,
				double most_share)
{
	if (cost_ns <= most_share * (double)period)
		return period;
	period = MAX(ladder_at_least(cost_ns / most_share), period);
	log_warning("at -F %g, ticks of %.0f µs would leave the machine too little time, so the "
		    "rate is %.0f. Ask for no more than that.",
		    rate->frequency_hz, cost_ns / NS_PER_US, NS_PER_SECOND / (double)period);
	return period;
}

void rate_init(struct rate *rate, const struct sampling_options *options,
	       const struct sampler *sampler)
{
	double events_per_ns = sampler->on_timer ? 1 : GUESSED_EVENTS_PER_NS;
	double sample_ns = (double)(sampler->interrupt_ns + sampler->program_ns);
	double period_ns = options->frequency_hz ? NS_PER_SECOND / options->frequency_hz
						 : sample_ns / (FIRST_AIM * options->max_overhead);

	*rate = (struct rate){
		.pace = { options->period, 1 },
		.fixed = options->period || (options->frequency_hz && sampler->on_timer),
		.on_timer = sampler->on_timer,
		.frequency_hz = options->frequency_hz,
		.budget = options->max_overhead,
		.most_events_per_ns = sampler->on_timer,
		.tick_hz = (double)NS_PER_SECOND / kernel_tick_ns(),
	};
	if (sampler->on_timer)
		rate->shortest_period =
			ladder_at_least((double)sampler->interrupt_ns / (IDLE_AIM * rate->budget));
	if (!rate->pace.period)
		rate->pace.period = rate->fixed ? (uint64_t)llround(period_ns * OFF_THE_BEAT)
						: MAX(ladder_at_least(period_ns * events_per_ns),
						      rate->shortest_period);
	if (rate->fixed && rate->on_timer)
		rate->pace.period = harmless_period(rate, rate->pace.period,
						    (double)sampler->interrupt_ns, MOST_FOR_TICKS);
	rate->first_period = rate->pace.period;
}

void rate_start(struct rate *rate, uint64_t now_ns)
{
	rate->start_ns = rate->last_decision_ns = now_ns;
}

/* The daemon's cost comes in lumps, so it is averaged over the whole run. */
static double budget_for_samples(const struct rate *rate, const struct totals *totals,
				 uint64_t now_ns)
{
	double elapsed_ns = (double)(now_ns - rate->start_ns);
	double daemon_ns = (double)totals->daemon_ns;

	if ((double)totals->target_cpu_ns < NEARLY_IDLE_SHARE_OF_A_CORE * elapsed_ns)
		daemon_ns -= FREE_SHARE_OF_A_CORE * elapsed_ns;

	double other_share =
		(fmax(daemon_ns, 0) + (double)(totals->switching_ns + totals->upkeep_ns)) /
		fmax((double)totals->target_cpu_ns, 1);

	return fmax(AIM * rate->budget - other_share, LEAST_FOR_SAMPLES * rate->budget);
}

/* What has happened since the last decision. */
struct evidence {
	double samples;
	double elapsed_ns;
	double cpu_ns;
	double sampling_ns;
	double outsider_ns;
	double switching_ns;
};

static struct evidence gather(const struct rate *rate, const struct totals *totals, uint64_t now_ns)
{
	const struct totals *before = &rate->at_last_decision;

	return (struct evidence){
		.samples = (double)(totals->samples - before->samples),
		.elapsed_ns = (double)(now_ns - rate->last_decision_ns),
		.cpu_ns = (double)(totals->target_cpu_ns - before->target_cpu_ns),
		.sampling_ns = (double)(totals->sampling_ns - before->sampling_ns),
		.outsider_ns = (double)(totals->outsider_ns - before->outsider_ns),
		.switching_ns = (double)(totals->switching_ns - before->switching_ns),
	};
}

/* These two say how many times its share of the budget a cost was. */
static double excess_for_switches(const struct rate *rate, const struct evidence *seen)
{
	return seen->switching_ns / (SWITCHES_AIM * rate->budget * fmax(seen->cpu_ns, 1));
}

static double excess_for_outsiders(const struct rate *rate, const struct evidence *seen)
{
	double free_ns = FREE_OUTSIDERS_SHARE_OF_A_CORE * seen->elapsed_ns;

	return seen->outsider_ns / (OUTSIDERS_AIM * rate->budget * seen->cpu_ns + free_ns);
}

static bool is_asleep(const struct rate *rate, const struct evidence *seen)
{
	return rate->on_timer && seen->elapsed_ns >= ASLEEP_NS &&
	       seen->cpu_ns < ASLEEP_SHARE_OF_A_CORE * seen->elapsed_ns;
}

/* Whether ticks are being spent on targets too quiet to give evidence of their own. */
static bool is_wasteful(const struct rate *rate, const struct evidence *seen)
{
	if (rate->frequency_hz || seen->elapsed_ns < QUIET_NS)
		return false;
	return is_asleep(rate, seen) || excess_for_outsiders(rate, seen) > 1 ||
	       excess_for_switches(rate, seen) > 1;
}

static uint32_t choose_thinning(const struct rate *rate, const struct evidence *seen)
{
	double excess = excess_for_switches(rate, seen);
	double needed = rate->pace.thinning * excess * (excess > 1 ? 1 : SPEED_UP_MARGIN);
	uint32_t thinning = 1;

	while (thinning < MOST_THINNING && thinning < needed)
		thinning *= 2;
	return excess > 1 ? thinning : MIN(thinning, rate->pace.thinning);
}

/* `excess` is how many times too many samples the period gives. */
static uint64_t choose_period(const struct rate *rate, double excess)
{
	double period = (double)rate->pace.period;

	if (excess > 1)
		return ladder_at_least(period * excess);

	/* Few samples may be a mere spell in the kernel: past the first period, go two steps. */
	double shortest = fmin(period * 0.2, (double)rate->first_period);
	uint64_t faster = ladder_at_least(fmax(period * excess * SPEED_UP_MARGIN, shortest));

	return CLAMP(faster, rate->shortest_period, rate->pace.period);
}

static struct pace keep_harmless(struct rate *rate, const struct totals *totals,
				 const struct evidence *seen)
{
	if (!rate->on_timer || seen->samples < ENOUGH_SAMPLES)
		return rate->pace;
	rate->at_last_decision = *totals;
	return (struct pace){ harmless_period(rate, rate->pace.period,
					      seen->sampling_ns / seen->samples, MOST_FOR_SAMPLES),
			      1 };
}

struct pace rate_decide(struct rate *rate, const struct totals *totals, uint64_t now_ns)
{
	struct evidence seen = gather(rate, totals, now_ns);
	bool is_enough =
		seen.cpu_ns && (seen.samples >= ENOUGH_SAMPLES || seen.cpu_ns >= ENOUGH_CPU_NS);

	if (rate->fixed)
		return keep_harmless(rate, totals, &seen);
	if (!is_enough && !is_wasteful(rate, &seen))
		return rate->pace;
	rate->at_last_decision = *totals;
	rate->last_decision_ns = now_ns;
	/* A frequency takes the nearest step. */
	if (rate->frequency_hz)
		return (struct pace){ choose_period(rate, seen.samples * NS_PER_SECOND /
								  seen.cpu_ns / rate->frequency_hz /
								  M_SQRT2),
				      1 };
	if (is_asleep(rate, &seen))
		return (struct pace){ ladder_at_least(INFINITY), 1 };

	uint32_t thinning = choose_thinning(rate, &seen);
	double overhead =
		(seen.sampling_ns + seen.outsider_ns) / fmax(seen.cpu_ns - seen.sampling_ns, 1);
	double excess = fmax(overhead / budget_for_samples(rate, totals, now_ns),
			     excess_for_outsiders(rate, &seen));

	excess *= (double)rate->pace.thinning / MIN(thinning, MOST_CROWDING);
	return (struct pace){ choose_period(rate, excess), thinning };
}

bool rate_is_always_throttled(const struct rate *rate, double limit_hz)
{
	return limit_hz <= ceil(rate->tick_hz);
}

struct pace rate_avoid_throttling(struct rate *rate, struct pace wanted, double limit_hz,
				  double throttled_share)
{
	double limit_per_ns = limit_hz / NS_PER_SECOND;
	double tolerated =
		rate_is_always_throttled(rate, limit_hz) ? UNAVOIDABLY_THROTTLED : MOST_THROTTLED;

	if (throttled_share > tolerated)
		rate->most_events_per_ns =
			fmax(rate->most_events_per_ns,
			     (double)rate->pace.period * limit_per_ns / (1 - throttled_share));

	double shortest = ROOM_BELOW_LIMIT * rate->most_events_per_ns / limit_per_ns;

	if ((double)wanted.period >= shortest)
		return wanted;
	wanted.period = MAX(ladder_at_least(shortest), wanted.period);
	if (rate->fixed || rate->frequency_hz)
		log_warning_once(
			&rate->warned_of_limit,
			"kernel.perf_event_max_sample_rate allows only %.0f samples a second, "
			"so the rate is lower than -F or -c asks. Raise that limit, or ask "
			"for less.",
			limit_hz);
	return wanted;
}

bool rate_wants_drain(const struct rate *rate, uint64_t samples)
{
	return !rate->fixed && rate->on_timer && rate->pace.period > rate->first_period &&
	       samples * rate->pace.period >= ENOUGH_CPU_NS;
}
