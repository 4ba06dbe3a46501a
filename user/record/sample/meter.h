/* The targets' CPU time, and what recording costs in the kernel, from counts of ticks. */
#pragma once

#include "record/sample/events.h"
#include "record/sample/totals.h"
#include "record/target/membership.h"

struct meter {
	const struct sampler *sampler;
	const struct membership *membership;
	const struct events *events;
	/* At the last reading. */
	struct target_tally tally;
	uint64_t context_switches;
	uint64_t enabled_ns;
	uint64_t time_ns;
};

/* Just before the events start. */
void meter_start(struct meter *meter);

/*
 * Adds to `totals` the time since the last reading, in which the table took what `header` sums up.
 * Returns the targets' CPU time in it.
 */
uint64_t meter_read(struct meter *meter, struct pace pace, const struct table_header *header,
		    struct totals *totals);
