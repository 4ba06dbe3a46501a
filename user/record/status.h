/* The state of a run: status.json for programs, and lines on the terminal for people. */
#pragma once

#include "record/ledger.h"
#include "record/sampler.h"
#include "record/totals.h"

struct status {
	const struct sampler *sampler;
	const struct ledger *ledger;
	const struct totals *totals;
	const char *directory; /* absolute */
	uint64_t period;
	uint64_t elapsed_ns;
	bool on_cgroup;
	bool finished;
};

/* Replaces status.json and status/RUN.json in the current directory. Logs why it fails. */
int status_write(const struct status *status);

void status_show_start(const struct status *status);
void status_show_progress(const struct status *status);

/* Tells, once each, why a binary that matters has no profile or a doubtful one. */
void status_show_problems(const struct status *status);

/* The last lines: the figures, then each profile with the flag that uses it. */
void status_show_summary(const struct status *status);
