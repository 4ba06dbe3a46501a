/* The binary that a recording is for, as opposed to the shells, tools and libraries around it. */
#pragma once

#include "record/service/build_table.h"

/*
 * The hottest build that has a profile or may yet get one, with programs preferred as in the
 * verdict. NULL if there is none. The C library and its like count only if they are `asked_for`.
 */
struct recorded_build *subject_choose(const struct build_table *builds, bool asked_for);

/* The sampling error of the subject's counts in memory, for the live line. */
struct live_error {
	double share; /* NAN until there are samples to judge by */
	uint64_t samples;
	uint64_t due_ns;
};

/* Call it often. It measures only when there are new samples, and seldom if that takes long. */
void live_error_update(struct live_error *error, const struct recorded_build *subject);
