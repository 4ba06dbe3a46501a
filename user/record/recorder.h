/* One recording, from the privileged set-up to the last refresh. */
#pragma once

#include "record/drain.h"
#include "record/sample/rate.h"
#include "record/service/refresher.h"
#include "record/service/service.h"
#include "record/target/launch.h"
#include "record/target/targets.h"

struct recorder {
	const struct record_options *options;
	char *directory; /* absolute */
	int signal_fd;
	struct targets targets;
	struct launch *launch; /* NULL without a command */
	struct sampler *sampler;
	struct broker *broker;
	struct path_filter *filter;
	struct file_table *files;
	struct events *events;
	struct build_table *builds;
	struct refresher *refresher;
	struct service *service;
	struct meter meter;
	struct drain drain;
	struct rate rate;
	struct totals totals;
	uint64_t start_ns;
};

/* Records as `options` say, and returns the exit status. */
int record(const struct record_options *options);

/* Brings `totals.daemon_ns` up to date. */
void recorder_update_daemon_time(struct recorder *recorder);

/* setup.c: acquires everything, drops privilege, and starts sampling. Logs why it fails. */
int recorder_init(struct recorder *recorder, const struct record_options *options);

/* setup.c: due even if recorder_init() fails. Stops sampling; the command is left running. */
void recorder_deinit(struct recorder *recorder);
