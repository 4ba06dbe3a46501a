/* Whether recording on can ever give enough samples, judged by one stretch of it after another. */
#pragma once

#include "record/service/service.h"
#include "record/target/targets.h"

/* All zero at the start of a recording. */
struct outlook {
	uint64_t watched_ns; /* the caller adds the time in which the target could work */
	/* At the start of the stretch. */
	uint64_t samples;
	uint64_t cpu_ns;
	uint64_t subject_samples;
	unsigned int runs;
	/* When the target was last seen to be busy, and its CPU time then. */
	uint64_t busy_ns;
	uint64_t busy_cpu_ns;
};

/*
 * After a drain. STOP_NOT_YET if there is hope, or it is too early to say. Otherwise it sets
 * `*message`, which the caller frees. `subject` has a profile, or is NULL.
 */
enum stop_reason outlook_judge(struct outlook *outlook, const struct sampling *sampling,
			       const struct targets *targets, const struct recorded_build *subject,
			       char **message);

/* Likewise in the middle of a run that started at `start_ns`, where only idleness is judged. */
enum stop_reason outlook_judge_run(struct outlook *outlook, const struct sampling *sampling,
				   const struct targets *targets, uint64_t start_ns,
				   char **message);
