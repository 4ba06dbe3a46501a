/* Noticing that a source which passed its trial gives no branches of busy targets. */
#pragma once

#include "record/sample/pace.h"
#include "record/sample/sampler.h"
#include "record/sample/totals.h"

struct yield {
	struct totals before; /* at the start of the stretch of time that is being judged */
	bool has_been_good;
	/* Of a counter. */
	uint64_t ticks;
	uint64_t events;
	uint64_t events_at_tick;
	uint64_t alive_ns; /* the targets' time at its last sign of life */
};

/* For a source that starts now. */
struct yield yield_begin(const struct totals *totals);

/* After a drain. NULL if all is well, or too little is known. Else a clause, which the caller
 * frees. */
char *yield_judge(struct yield *yield, const struct sampler *sampler, struct pace pace,
		  const struct totals *totals);
