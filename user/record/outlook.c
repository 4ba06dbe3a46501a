#include "record/outlook.h"

#include "base/clock.h"
#include "base/wording.h"

/* A stretch lasts so many ticks, within these bounds. A service gets the longest, for its lulls. */
#define STRETCH_TICKS 500
#define SHORTEST_STRETCH_NS (2 * NS_PER_SECOND)
#define LONGEST_STRETCH_NS (10 * NS_PER_SECOND)

/* Of one core, and of the samples. With less, enough would take a hundred times the usual. */
#define LEAST_LOAD 0.01
#define LEAST_SUBJECT_SHARE 0.01
#define SAMPLES_TO_JUDGE_SHARE 300

/* Starting a shell and a small program takes less CPU time than this. */
#define TRIVIAL_RUN_NS (10 * NS_PER_MS)

static uint64_t stretch_ns(const struct sampling *sampling, const struct targets *targets)
{
	if (target_is_attached(targets->options) || !sampling->sampler->on_timer)
		return LONGEST_STRETCH_NS;
	return CLAMP(STRETCH_TICKS * sampling->rate.pace.period, SHORTEST_STRETCH_NS,
		     LONGEST_STRETCH_NS);
}

static char *explain_idleness(const struct targets *targets, uint64_t watched_ns)
{
	bool is_attached = target_is_attached(targets->options);

	return g_strdup_printf("%s is idle: it used under %.0f%% of a CPU for %s. %s",
			       is_attached ? "the target" : targets->options->command[0],
			       100 * LEAST_LOAD, words_for_seconds(in_seconds(watched_ns)).text,
			       is_attached ? "Record it while it is under load."
					   : "Give a command that keeps the program busy.");
}

static char *explain_absence_of_kernel(const struct recorded_build *subject)
{
	if (subject)
		return g_strdup_printf("under %.0f%% of the samples fall in %s. The rest are in "
				       "modules, or in generated code such as that of BPF. Use a "
				       "workload that keeps it busy.",
				       100 * LEAST_SUBJECT_SHARE, subject->path);
	return g_strdup(
		"no profile can be made without the running kernel's file and its debug "
		"info. Install its debug package, or name its build tree with --debug-dir.");
}

static char *explain_absence(const struct recorded_build *subject)
{
	if (subject)
		return g_strdup_printf(
			"under %.0f%% of the samples fall in %s. The rest are in the kernel, in "
			"system libraries or in code without debug info. Use a workload that keeps "
			"the program's own code busy.",
			100 * LEAST_SUBJECT_SHARE, subject->path);
	return g_strdup(
		"no profile can be made: all samples are in the kernel, in system libraries "
		"or in code without debug info. Build the program with debug info, and use a "
		"workload that keeps its own code busy.");
}

enum stop_reason outlook_judge(struct outlook *outlook, const struct sampling *sampling,
			       const struct targets *targets, const struct recorded_build *subject,
			       char **message)
{
	const struct outlook before = *outlook;
	const struct outlook now = { 0, sampling->totals.samples, sampling->totals.target_cpu_ns,
				     subject ? subject->samples : 0,
				     targets->launch ? targets->launch->runs : 0 };
	uint64_t cpu_ns = now.cpu_ns - before.cpu_ns, samples = now.samples - before.samples;

	if (before.watched_ns < stretch_ns(sampling, targets))
		return STOP_NOT_YET;
	if ((double)cpu_ns < LEAST_LOAD * (double)before.watched_ns) {
		*message = explain_idleness(targets, before.watched_ns);
		return STOP_IDLE;
	}
	if (samples < SAMPLES_TO_JUDGE_SHARE)
		return STOP_NOT_YET;
	*outlook = now;
	/* If it has fewer than before, it is a new subject, which gets a stretch of its own. */
	if (subject && (now.subject_samples < before.subject_samples ||
			(double)(now.subject_samples - before.subject_samples) >=
				LEAST_SUBJECT_SHARE * (double)samples))
		return STOP_NOT_YET;
	if (!target_is_attached(targets->options) &&
	    cpu_ns < TRIVIAL_RUN_NS * (now.runs - before.runs)) {
		*message = g_strdup_printf("%s does next to nothing: it starts, and ends. Give a "
					   "command that keeps a program with debug info busy.",
					   targets->options->command[0]);
		return STOP_IDLE;
	}
	*message = targets->options->kernel ? explain_absence_of_kernel(subject)
					    : explain_absence(subject);
	return STOP_NO_PROFILE;
}

enum stop_reason outlook_judge_run(struct outlook *outlook, const struct sampling *sampling,
				   const struct targets *targets, uint64_t start_ns, char **message)
{
	uint64_t quiet_ns = monotonic_ns() - MAX(outlook->busy_ns, start_ns);
	uint64_t cpu_ns = sampling->totals.target_cpu_ns;

	if ((double)(cpu_ns - outlook->busy_cpu_ns) >= LEAST_LOAD * (double)quiet_ns) {
		outlook->busy_ns = monotonic_ns();
		outlook->busy_cpu_ns = cpu_ns;
	} else if (quiet_ns >= LONGEST_STRETCH_NS) {
		*message = explain_idleness(targets, quiet_ns);
		return STOP_IDLE;
	}
	return STOP_NOT_YET;
}
