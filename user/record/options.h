/* What the user asked `record` for. */
#pragma once

#include "record/sample/options.h"
#include "record/service/options.h"
#include "record/target/options.h"

struct record_options {
	struct target_options target;
	struct sampling_options sampling;
	struct service_options service;
	const char *directory;
	const char *user;
	uint64_t duration_ns; /* 0 is no limit */
};
