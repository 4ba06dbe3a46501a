/* What the recorder's child does: turn one binary's counts into its profile, or tidy the store. */
#pragma once

#include <jansson.h>

#include "record/service/child.h"
#include "record/service/options.h"
#include "store/copies.h"

/* The command of this program that takes a job as its argument, and prints the report. */
#define REFRESH_COMMAND "internal-refresh"

enum {
	REFRESH_BINARY_FD = CHILD_FIRST_FD,
	/* These two count if the files were found in the target's root. */
	REFRESH_DEBUG_FD,
	REFRESH_SUPPLEMENT_FD,
};

/* In the recorder. The caller releases them. `path` is the one that the build was recorded by. */
json_t *refresh_job_for_tidying(const struct retention_limits *limits);
json_t *refresh_job_for_profile(const struct retention_limits *limits,
				const struct service_options *options, const struct binary *binary,
				const char *path, enum copy_right right);

/* A library of the store, which goes into the profile if it was built with the program. */
void refresh_job_offer_library(json_t *job, const char *build_id);

/* For a module whose counts go into the kernel's profile: its file is only found and copied. */
void refresh_job_leave_profile_to_kernel(json_t *job);

/* In the child, whose current directory is the store. The caller releases the report. */
json_t *refresh_job_run(const json_t *job);
