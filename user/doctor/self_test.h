/* Records the known loop, as a user would record a program, and compares the counts. */
#pragma once

#include "counts/counts.h"
#include "doctor/diagnosis.h"

/* The command of this program that runs the loop; its argument is nanoseconds of CPU time. */
#define SELF_TEST_COMMAND "internal-loop"

/* `source` may be 0, for the best. */
void self_test_run(struct diagnosis *diagnosis, enum source source, uint64_t duration_ns);
