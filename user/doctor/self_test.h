/* Records the known loop, as a user would record a program, and compares the counts. */
#pragma once

#include <stdint.h>

#include "doctor/diagnosis.h"

/* The command of this program that runs the loop; its argument is nanoseconds of CPU time. */
#define SELF_TEST_COMMAND "internal-loop"

/* With the source that check_machine() has found to work. */
void self_test_run(struct diagnosis *diagnosis, uint64_t duration_ns);

/* What that command does. Each kind of core gets a share of the time. */
void self_test_loop(uint64_t cpu_time_ns);
