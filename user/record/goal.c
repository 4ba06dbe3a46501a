#include "record/goal.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "record/outlook.h"
#include "record/repeater.h"
#include "verdict/agreement.h"
#include "verdict/verdict.h"

/* Of many estimates, one is low by luck. So we go on until the error is this much of the aim. */
#define MARGIN 0.9

/* Between checks. The longest grows with the recording, and both with the cost of a check. */
#define SHORTEST_GAP_NS (250 * NS_PER_MS)
#define LONGEST_GAP_NS NS_PER_SECOND
#define LONGEST_GAP_SHARE 0.25
#define CHECKS_SHARE_OF_BUDGET 0.25
#define BUDGET_AT_FIXED_RATE 0.1

/* A run is checked only at its end, unless it lasts longer than the first; or seems endless. */
#define LONG_RUN_NS NS_PER_SECOND
#define ENDLESS_RUN_NS (10 * NS_PER_SECOND)

struct goal {
	struct goal_state state;
	struct service *service;
	const struct sampling *sampling;
	struct targets *targets;
	struct repeater repeater;
	struct outlook outlook;
	uint64_t start_ns;
	uint64_t checked_ns;
	uint64_t check_due_ns;
	double growth; /* how many times the samples would be enough, with the margin */
	bool awaits_profile;
	bool told_of_endless_run;
};

struct goal *goal_create(struct service *service, const struct sampling *sampling,
			 struct targets *targets)
{
	struct goal *goal = g_new(struct goal, 1);
	uint64_t now_ns = monotonic_ns();

	*goal = (struct goal){
		.state = { .runs = !!targets->launch, .command_status = -1, .error = NAN },
		.service = service,
		.sampling = sampling,
		.targets = targets,
		.start_ns = now_ns,
		.checked_ns = now_ns,
		.check_due_ns = now_ns + SHORTEST_GAP_NS,
		.growth = INFINITY,
	};
	repeater_init(&goal->repeater, targets);
	service_show_goal(service, &goal->state);
	return goal;
}

void goal_destroy(struct goal *goal)
{
	if (!goal)
		return;
	g_free(goal->state.message);
	g_free(goal->state.build_id);
	g_free(goal);
}

static G_GNUC_PRINTF(3, 4) void set_reason(struct goal *goal, enum stop_reason reason,
					   const char *format, ...)
{
	g_free(goal->state.message);
	goal->state.message = FORMAT_ARGUMENTS(format);
	goal->state.reason = reason;
}

void goal_stop(struct goal *goal, enum stop_reason reason)
{
	static const char *const messages[] = {
		[STOP_ENOUGH] = "there are enough samples.",
		[STOP_DURATION] = "--duration has passed. Record again to add more.",
		[STOP_INTERRUPTED] = "interrupted. Record again to add more.",
		[STOP_TARGET_ENDED] = "the target has ended. Record it again to add more.",
		[STOP_RECORDER_FAILED] = "the recorder failed, as it says above.",
	};

	if (!goal->state.reason || reason == STOP_RECORDER_FAILED)
		set_reason(goal, reason, "%s", messages[reason]);
}

static bool is_between_runs(const struct goal *goal)
{
	return goal->targets->launch && !targets_command_runs(goal->targets);
}

static uint64_t next_check_ns(const struct goal *goal)
{
	if (goal->awaits_profile)
		return service_is_refreshing(goal->service) ? UINT64_MAX : 0;
	if (targets_command_runs(goal->targets))
		return MAX(goal->check_due_ns, goal->repeater.start_ns + LONG_RUN_NS);
	return goal->check_due_ns;
}

uint64_t goal_due_ns(const struct goal *goal)
{
	if (is_between_runs(goal) && !goal->awaits_profile)
		return MIN(goal->repeater.search_due_ns, goal->check_due_ns);
	return next_check_ns(goal);
}

bool goal_wants_check(const struct goal *goal)
{
	return !goal->state.reason && monotonic_ns() >= next_check_ns(goal);
}

/* Returns the verdict's words if more samples cannot mend what it finds, for the caller to free. */
static char *judge(struct goal *goal, const struct recorded_build *subject)
{
	struct goal_state *state = &goal->state;
	json_auto_t *verdict =
		subject && subject->profile.file
			? verdict_of_stored_build(service_builds(goal->service)->store,
						  subject->build_id)
			: NULL;
	double samples = number_at(verdict, "samples");

	g_free(state->build_id);
	state->build_id = g_strdup(text_at(verdict, "build_id"));
	state->is_enough = is_true_at(verdict, "enough");
	state->samples = (uint64_t)samples;
	state->error = samples >= MIN_SAMPLES_TO_PROJECT ? number_at(verdict, "error") : NAN;
	goal->growth = verdict ? agreement_growth(state->samples, state->error / MARGIN) : INFINITY;
	return goal->growth <= 1 && !state->is_enough ? g_strdup(text_at(verdict, "line")) : NULL;
}

/* Halfway to when there should be enough, since that is a rough forecast. */
static uint64_t gap_to_next_check_ns(const struct goal *goal, const struct recorded_build *subject,
				     uint64_t cost_ns)
{
	double elapsed_ns = (double)(monotonic_ns() - goal->start_ns);
	double budget = sampling_budget(goal->sampling->options) ?: BUDGET_AT_FIXED_RATE;
	double gap_ns = fmax(LONGEST_GAP_NS, LONGEST_GAP_SHARE * elapsed_ns);

	if (subject && isfinite(goal->growth) && goal->growth > 1) {
		double missing = (goal->growth - 1) * (double)goal->state.samples;

		gap_ns = fmin(gap_ns, elapsed_ns * missing / (double)subject->samples / 2);
	}
	return (uint64_t)fmax(fmax(gap_ns, SHORTEST_GAP_NS),
			      (double)cost_ns / (CHECKS_SHARE_OF_BUDGET * budget));
}

static void decide(struct goal *goal, const struct recorded_build *subject, const char *flaw)
{
	if (flaw)
		set_reason(goal, STOP_NO_PROFILE, "more samples would not help. %s", flaw);
	else if (goal->growth <= 1)
		goal_stop(goal, STOP_ENOUGH);
	else
		goal->state.reason = outlook_judge(&goal->outlook, goal->sampling, goal->targets,
						   subject, &goal->state.message);
}

/* A run may do other work later, so it is recorded to its end. But a server has none. */
static bool tell_of_endless_run(struct goal *goal)
{
	if (goal->told_of_endless_run || !goal->state.is_enough || goal->growth > 1 ||
	    monotonic_ns() - goal->repeater.start_ns < ENDLESS_RUN_NS)
		return false;
	log_info("there are enough samples, and recording goes on until %s ends. If it never does, "
		 "press Ctrl-C.",
		 goal->targets->launch->name);
	goal->told_of_endless_run = true;
	return true;
}

bool goal_check(struct goal *goal)
{
	uint64_t before_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	struct recorded_build *subject;

	if (!goal->targets->launch)
		goal->outlook.watched_ns += monotonic_ns() - goal->checked_ns;
	goal->checked_ns = monotonic_ns();
	if (!service_save(goal->service)) {
		goal_stop(goal, STOP_RECORDER_FAILED);
		return false;
	}
	/* Only writing its profile shows that a binary can have one. */
	subject = service_subject(goal->service);
	goal->awaits_profile = subject && !subject->profile.file;
	if (goal->awaits_profile) {
		service_try_profile(goal->service, subject);
		return false;
	}

	g_autofree char *flaw = judge(goal, subject);
	uint64_t cost_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - before_ns;

	goal->check_due_ns = monotonic_ns() + gap_to_next_check_ns(goal, subject, cost_ns);
	if (!targets_command_runs(goal->targets))
		decide(goal, subject, flaw);
	else if (goal->state.is_enough)
		return tell_of_endless_run(goal);
	else if ((goal->state.reason =
			  outlook_judge_run(&goal->outlook, goal->sampling, goal->targets,
					    goal->repeater.start_ns, &goal->state.message)))
		log_info("%s", goal->state.message);
	return false;
}

static void run_again(struct goal *goal)
{
	const struct launch *launch = goal->targets->launch;
	g_autoptr(GError) error = NULL;
	enum repetition outcome = repeater_run_again(&goal->repeater, &error);

	goal->state.runs = launch->runs;
	if (outcome == REPETITION_REFUSED) {
		set_reason(goal, STOP_CANNOT_REPEAT, "%s", error->message);
	} else if (outcome == REPETITION_NOT_EXECUTED) {
		goal->state.command_status = launch->exit_status;
		set_reason(goal, STOP_COMMAND_FAILED, "%s", error->message);
	} else if (outcome == REPETITION_FAILED) {
		set_reason(goal, STOP_RECORDER_FAILED, "%s", error->message);
	}
}

bool goal_pursue(struct goal *goal)
{
	if (!goal->state.reason && is_between_runs(goal) && !goal->awaits_profile)
		run_again(goal);
	return !goal->state.reason;
}

void goal_end_run(struct goal *goal)
{
	const struct launch *launch = goal->targets->launch;
	enum stop_reason reason = goal->state.reason;
	uint64_t run_ns = repeater_end_run(&goal->repeater);

	goal->state.command_status = launch->exit_status;
	goal->outlook.watched_ns += run_ns;
	/* A check is better early than after a whole run too many. */
	if (goal->growth <= 1 || monotonic_ns() + run_ns >= goal->check_due_ns)
		goal->check_due_ns = 0;
	if (launch->exit_status && reason != STOP_INTERRUPTED && reason != STOP_RECORDER_FAILED)
		set_reason(
			goal, STOP_COMMAND_FAILED,
			"%s failed with status %d in run %u. The counts so far are saved; mend the "
			"command, and record again.",
			launch->name, launch->exit_status, launch->runs);
}

void goal_conclude(struct goal *goal)
{
	enum stop_reason reason = goal->state.reason;

	g_free(judge(goal, service_subject(goal->service)));
	if (reason == STOP_ENOUGH && !goal->state.is_enough) {
		set_reason(goal, STOP_NO_PROFILE,
			   "the last samples changed the verdict. Record again into the same "
			   "directory.");
	} else if (goal->state.is_enough && reason != STOP_INTERRUPTED &&
		   reason < STOP_COMMAND_FAILED) {
		goal->state.reason = STOP_NOT_YET;
		goal_stop(goal, STOP_ENOUGH);
	}
}

int goal_report(struct goal *goal)
{
	const struct goal_state *state = &goal->state;
	g_autoptr(GError) error = NULL;

	service_amend_status(goal->service);
	if (state->reason >= STOP_COMMAND_FAILED) {
		fail_with(&error, "%s", state->message);
		log_failure(error);
		if (state->reason == STOP_RECORDER_FAILED)
			return goal->targets->launch ? EXIT_RECORDER_FAILED : EXIT_FAILURE;
		return state->command_status == EXIT_NOT_ENOUGH ? EXIT_FAILURE
								: state->command_status;
	}
	if (!state->is_enough) {
		log_warning("stopped before there were enough samples: %s", state->message);
		return EXIT_NOT_ENOUGH;
	}
	if (state->runs)
		log_info("stopped with enough samples, after %u run%s of %s.", state->runs,
			 plural(state->runs), goal->targets->launch->name);
	else
		log_info("stopped with enough samples.");
	return EXIT_SUCCESS;
}
