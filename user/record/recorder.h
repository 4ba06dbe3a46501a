/* One recording, from the privileged set-up to the last refresh. */
#pragma once

#include "record/drain.h"
#include "record/goal.h"
#include "record/service/service.h"
#include "record/target/targets.h"

struct record_options {
	struct target_options target;
	struct sampling_options sampling;
	struct service_options service;
	const char *directory;
	const char *user;
	uint64_t duration_ns; /* 0 is no limit */
	bool until_enough;
};

/* Only setup.c and loop.c see this. Each part keeps its own state. */
struct recorder {
	const struct record_options *options;
	int signal_fd;
	bool is_interrupted; /* by a signal that asks us to stop */
	int claims;	     /* of exclusion_claim(), while it samples */
	struct broker *broker;
	struct targets *targets;
	struct sampling *sampling;
	struct service *service;
	struct drain drain;
	struct goal *goal; /* NULL without --until-enough */
};

/* Records as `options` say, prints whatever goes wrong, and returns the exit status. */
int record(const struct record_options *options);

/* Acquires everything, drops privilege, and starts sampling. */
bool recorder_init(struct recorder *recorder, const struct record_options *options, GError **error);

/* Due even if recorder_init() fails. Stops sampling; the command is left running. */
void recorder_deinit(struct recorder *recorder);
