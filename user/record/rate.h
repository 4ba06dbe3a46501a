/* The sampling period, and moving it to stay within the overhead budget. */
#pragma once

#include "record/options.h"
#include "record/sampler.h"
#include "record/totals.h"

struct rate {
	uint64_t period;
	bool fixed;
	double frequency_hz; /* samples per second of CPU time to aim at; 0 follows the budget */
	double budget;
	struct totals at_last_decision;
	uint64_t start_ns;
};

void rate_init(struct rate *rate, const struct record_options *options,
	       const struct sampler *sampler);

void rate_start(struct rate *rate, uint64_t now_ns);

/* The period to use from now on. The caller sets rate->period once that is in force. */
uint64_t rate_decide(struct rate *rate, const struct totals *totals, uint64_t now_ns);
