/* The sampling side of a recording: a source on every CPU, at a rate that fits the budget. */
#pragma once

#include "record/sample/file_table.h"
#include "record/sample/meter.h"
#include "record/sample/rate.h"

struct sampling {
	const struct sampling_options *options;
	struct sampler *sampler;
	struct path_filter *filter;
	struct rate rate;
	struct totals totals;

	/* Once it is connected. */
	struct broker *broker;
	struct file_table *files;

	/* Once it has started. */
	struct events *events;
	struct meter meter;
};

/* These two take privilege. */
bool sampling_create(const struct sampling_options *options, const struct target_options *target,
		     struct sampling **result, GError **error);
bool sampling_connect(struct sampling *sampling, struct broker *broker, GError **error);

void sampling_destroy(struct sampling *sampling);

bool sampling_start(struct sampling *sampling, const struct membership *membership, GError **error);

/* After the last drain. */
void sampling_finish(struct sampling *sampling);

/* Brings `totals.daemon_ns` up to date. `children_ns` is the CPU time of the refreshes so far. */
void sampling_count_daemon_time(struct sampling *sampling, uint64_t children_ns);

uint64_t sampling_branches(const struct sampling *sampling);
