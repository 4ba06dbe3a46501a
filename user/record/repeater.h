/* Running the command of a recording again, where that is safe and gives the same work. */
#pragma once

#include "record/target/standard_input.h"
#include "record/target/targets.h"

struct repeater {
	struct targets *targets;
	struct standard_input input;
	uint64_t start_ns; /* of the latest run */
	uint64_t end_ns;   /* of the latest run that has ended */
	uint64_t search_due_ns;
};

enum repetition {
	REPETITION_STARTED,
	REPETITION_WAITS, /* ask again at `search_due_ns` */
	/* These three set the error. */
	REPETITION_REFUSED,
	REPETITION_NOT_EXECUTED,
	REPETITION_FAILED,
};

/* Just before the first run. */
void repeater_init(struct repeater *repeater, struct targets *targets);

/* Returns how long the run took. */
uint64_t repeater_end_run(struct repeater *repeater);

enum repetition repeater_run_again(struct repeater *repeater, GError **error);
