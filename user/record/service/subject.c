#include "record/service/subject.h"

#include "base/clock.h"
#include "export/libraries.h"
#include "verdict/agreement.h"
#include "verdict/verdict.h"

/* A few samples may all have missed the code with debug info. So many times more get a new try. */
#define GROWTH_TO_RETRY 8

/* The live line's error takes one part in so many of a core. */
#define LIVE_ERROR_PARTS 1000

static bool may_get_profile(const struct recorded_build *build)
{
	const struct profile_state *profile = &build->profile;

	if (profile->file || build->is_refreshing)
		return true;
	return build->file && !profile->lacks_debug_info && !profile->io_failed &&
	       build->entries > GROWTH_TO_RETRY * profile->entries;
}

struct recorded_build *subject_choose(const struct build_table *builds, bool asked_for)
{
	struct recorded_build *subject = NULL;
	double most = 0;

	ptr_array_for_each(struct recorded_build, build, builds->all) {
		double heat = verdict_heat((double)build->samples, build->is_program);

		if (heat <= most || !may_get_profile(build) ||
		    (!asked_for &&
		     (library_is_runtime(build->path) || build_table_is_incidental(builds, build))))
			continue;
		most = heat;
		subject = build;
	}
	return subject;
}

void live_error_update(struct live_error *error, const struct recorded_build *subject)
{
	if (!subject || !subject->part || monotonic_ns() < error->due_ns)
		return;

	/* A part begins anew each hour, which makes the recording no worse. */
	uint64_t samples = counts_samples(subject->part);

	if (samples <= error->samples || samples < MIN_SAMPLES_TO_PROJECT)
		return;

	uint64_t before_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	error->share = agreement_measure(subject->part).error;
	error->samples = samples;
	error->due_ns = monotonic_ns() +
			LIVE_ERROR_PARTS * (clock_ns(CLOCK_PROCESS_CPUTIME_ID) - before_ns);
}
