/* The sampling side of a recording: a source on every CPU, at a rate that fits the budget. */
#pragma once

#include "record/sample/file_table.h"
#include "record/sample/meter.h"
#include "record/sample/rate.h"
#include "record/sample/yield.h"

struct sampling {
	const struct sampling_options *options;
	struct sampler *first_sampler;
	struct sampler *sampler; /* the one in use: that, or one of its standbys */
	bool needs_branches;	 /* so `ip` may not take over */
	struct yield yield;
	char *failure;		   /* how that source has failed to give branches, or NULL */
	uint64_t earlier_branches; /* of the sources before it */
	struct path_filter *filter;
	struct rate rate;
	struct totals totals;

	/* Once it is connected. */
	struct broker *broker;
	struct file_table *files;

	/* Once it has started. */
	const struct membership *membership;
	struct events *events;
	struct meter *meter;
};

/* These two take privilege. */
bool sampling_create(const struct sampling_options *options, const struct target_options *target,
		     struct sampling **result, GError **error);
bool sampling_connect(struct sampling *sampling, struct broker *broker, GError **error);

void sampling_destroy(struct sampling *sampling);

bool sampling_start(struct sampling *sampling, const struct membership *membership, GError **error);

/* Opens or closes a window, if that is due. */
void sampling_step(struct sampling *sampling);

/* Until events_start() or sampling_move_on(). */
void sampling_stop(struct sampling *sampling);

/* When BPF asks for a drain: true if one would be of no use, and the request has been discarded. */
bool sampling_dismiss_request(struct sampling *sampling);

/* After a drain: the pace to use from now on. The caller sets `rate.pace` once that is in force. */
struct pace sampling_decide_pace(struct sampling *sampling);

/* After a drain: whether the source has failed, and another stands by. If none does, it warns. */
bool sampling_should_move_on(struct sampling *sampling);

/* Starts that one. The events must be stopped, and all their counts drained. */
bool sampling_move_on(struct sampling *sampling, GError **error);

/* After the last drain. */
void sampling_finish(struct sampling *sampling);

/* Brings `totals.daemon_ns` up to date. `children_ns` is the CPU time of the refreshes so far. */
void sampling_count_daemon_time(struct sampling *sampling, uint64_t children_ns);

uint64_t sampling_branches(const struct sampling *sampling);
