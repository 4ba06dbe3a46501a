/*
 * The recording of `optimize`, which is its only step with privilege. A child keeps that, and waits
 * until it is told to become the recorder. Its command line is fixed before the build starts.
 */
#pragma once

#include <stdint.h>

#include "base/cleanup.h"
#include "base/error.h"

/* The recorder's option that keeps it from telling the user how to rebuild. */
#define OPTION_NO_ADVICE "internal-no-advice"

struct trainer;

struct training {
	const char *command;
	const char *directory;
	uint64_t limit_ns;
	bool is_quiet;
};

struct training_result {
	bool is_enough; /* otherwise the limit has passed */
	double samples;
};

/* The caller then goes on as whoever ran sudo, and without capabilities unless that is root. */
bool trainer_create(const struct training *training, struct trainer **trainer, GError **error);
void trainer_destroy(struct trainer *trainer);
DEFINE_AUTO_PTR(trainer)

/* Only once. */
bool trainer_run(struct trainer *trainer, struct training_result *result, GError **error);
