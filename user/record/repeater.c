#include "record/repeater.h"

#include "base/clock.h"

/* A search for leftovers takes about as long as the shortest commands, so not each run gets one. */
#define SEARCH_GAP_NS (20 * NS_PER_MS)
/* A script may tell its server to end, and not wait for that. */
#define LEFTOVER_PATIENCE_NS (10 * NS_PER_SECOND)

void repeater_init(struct repeater *repeater, struct targets *targets)
{
	*repeater = (struct repeater){ targets, standard_input_note(), monotonic_ns() };
}

uint64_t repeater_end_run(struct repeater *repeater)
{
	repeater->end_ns = monotonic_ns();
	return repeater->end_ns - repeater->start_ns;
}

/* Whether the next run may start, which otherwise would add one more server to the last. */
static enum repetition await_leftovers(struct repeater *repeater, GError **error)
{
	uint64_t now_ns = monotonic_ns();

	/* A search since the run ended has found one. */
	if (now_ns < repeater->search_due_ns)
		return repeater->search_due_ns - SEARCH_GAP_NS > repeater->start_ns
			       ? REPETITION_WAITS
			       : REPETITION_STARTED;

	pid_t leftover = targets_find_leftover(repeater->targets);

	repeater->search_due_ns = now_ns + SEARCH_GAP_NS;
	if (!leftover)
		return REPETITION_STARTED;
	if (now_ns - repeater->end_ns < LEFTOVER_PATIENCE_NS)
		return REPETITION_WAITS;
	fail_with(error,
		  "%s left process %d running, and each further run would leave another. Let it "
		  "end all that it starts, or record that process with --pid.",
		  repeater->targets->launch->name, leftover);
	return REPETITION_REFUSED;
}

enum repetition repeater_run_again(struct repeater *repeater, GError **error)
{
	struct launch *launch = repeater->targets->launch;
	enum repetition outcome = await_leftovers(repeater, error);

	if (outcome != REPETITION_STARTED)
		return outcome;
	if (!standard_input_renew(&repeater->input)) {
		fail_with(error,
			  "%s has used up the pipe on its standard input, so it cannot run again. "
			  "Give it a file, as in < FILE, or put the whole pipeline in sh -c.",
			  launch->name);
		return REPETITION_REFUSED;
	}
	if (!targets_renew_command(repeater->targets, error))
		return REPETITION_FAILED;
	repeater->start_ns = monotonic_ns();
	return launch_release(launch, error) ? REPETITION_STARTED : REPETITION_NOT_EXECUTED;
}
