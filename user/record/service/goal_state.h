/* How far a recording with --until-enough has come, for its status. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* docs/recording.md explains each. */
enum stop_reason {
	STOP_NOT_YET,
	STOP_ENOUGH,
	STOP_DURATION,
	STOP_INTERRUPTED,
	STOP_TARGET_ENDED,
	STOP_IDLE,
	STOP_NO_PROFILE,
	STOP_CANNOT_REPEAT,
	/* From here on they are failures, whatever the verdict. */
	STOP_COMMAND_FAILED,
	STOP_RECORDER_FAILED,
};

struct goal_state {
	enum stop_reason reason;
	char *message; /* the reason in words, and what to do; NULL until there is one */
	unsigned int runs;
	int command_status; /* of the latest run that has ended, or -1 */

	/* The latest verdict. */
	char *build_id; /* NULL while no binary has a profile */
	bool is_enough;
	uint64_t samples;
	double error; /* NAN if it is not known */
};
