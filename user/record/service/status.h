/* The state of a run: status.json and metrics for programs, and terminal lines for people. */
#pragma once

#include "record/sample/sampling.h"
#include "record/service/goal_state.h"
#include "record/service/options.h"
#include "record/service/refresher.h"

struct status {
	const struct sampling *sampling;
	const struct sampler *sampler; /* these two are the sampling's */
	const struct totals *totals;
	const struct build_table *builds;
	const struct service_options *service;
	struct refresh_figures refresh;
	const char *listen; /* HOST:PORT, or NULL */
	int64_t start_unix_ns;
	const char *directory; /* absolute */
	uint64_t elapsed_ns;
	const struct goal_state *goal; /* NULL without --until-enough */
	double sampling_error;	       /* NAN if it is not known */
	bool finished;
	GHashTable *shown; /* the ids of the builds whose problem has been told */
};

/* Appends what /metrics serves. */
void status_write_metrics(const struct status *status, GString *text);

/* Replaces the run's status in the store. */
bool status_write(const struct status *status, GError **error);

void status_show_start(const struct status *status);
void status_show_progress(const struct status *status);

/* Tells, once each, why a binary that matters has no profile or a doubtful one. */
void status_show_problems(const struct status *status);

/* The last lines: the figures, then each profile with the flag that uses it. */
void status_show_summary(const struct status *status);
