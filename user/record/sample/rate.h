/* The pace of sampling, and moving it to stay within the overhead budget. */
#pragma once

#include "record/sample/options.h"
#include "record/sample/pace.h"
#include "record/sample/sampler.h"
#include "record/sample/totals.h"

struct rate {
	struct pace pace;
	bool fixed;
	bool on_timer;
	double frequency_hz; /* samples per second of CPU time to aim at; 0 follows the budget */
	double budget;
	uint64_t first_period;
	uint64_t shortest_period;
	double most_events_per_ns; /* that the kernel's throttling has shown; 1 for a timer */
	double tick_hz;		   /* of the kernel's own tick */
	bool warned_of_limit;
	struct totals at_last_decision;
	uint64_t last_decision_ns;
	uint64_t start_ns;
};

void rate_init(struct rate *rate, const struct sampling_options *options,
	       const struct sampler *sampler);

void rate_start(struct rate *rate, uint64_t now_ns);

/* The pace to use from now on. The caller sets rate->pace once that is in force. */
struct pace rate_decide(struct rate *rate, const struct totals *totals, uint64_t now_ns);

/*
 * Slows `wanted` down, even at a fixed rate, as far as the kernel's limit demands. At the present
 * pace it has just withheld `throttled_share` of some CPU's samples.
 */
struct pace rate_avoid_throttling(struct rate *rate, struct pace wanted, double limit_hz,
				  double throttled_share);

/* Whether the kernel's limit is so low that it stops an event after every sample, at any pace. */
bool rate_is_always_throttled(const struct rate *rate, double limit_hz);

/* Whether so many samples since the last drain show that a quiet target has woken up. */
bool rate_wants_drain(const struct rate *rate, uint64_t samples);
