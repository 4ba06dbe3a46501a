#include "bench/contest.h"

#include <signal.h>
#include <string.h>

#include "bench/session.h"
#include "bench/turns.h"

/* How often a whole run is checked for a signal or the time limit, and a first run is looked at. */
#define CHECK_NS (100 * NS_PER_MS)
#define LOOK_NS (5 * NS_PER_MS)
#define LEAST_LOOKS 10

/* More CPU time in turns than this, against the run alone, suggests a wait that spins. */
#define SPIN_FACTOR 3
#define SPIN_SLACK_SECONDS 0.1

/* Unlike the ratio of CPU time to elapsed time, these do not depend on the machine's load. */
struct looks {
	unsigned int all;
	unsigned int waiting;
	unsigned int parallel;
};

struct round_in_turns {
	struct contest *contest;
	struct run *runs[BENCH_MOST_COMMANDS];
	GError *error;
	bool is_abandoned;
	unsigned int failed;
};

static volatile sig_atomic_t interrupting_signal;

void contest_interrupt(int signal)
{
	interrupting_signal = signal;
}

bool contest_check_uninterrupted(GError **error)
{
	int signal = interrupting_signal;

	if (signal)
		g_set_error(error, BENCH_SIGNAL_DOMAIN, signal,
			    "the timing was interrupted by SIG%s.", sigabbrev_np(signal));
	return !signal;
}

static bool may_go_on(struct contest *contest, GError **error)
{
	uint64_t limit_ns = contest->plan->options.duration_ns;

	if (!contest_check_uninterrupted(error))
		return false;
	contest->is_out_of_time = limit_ns && monotonic_ns() - contest->start_ns >= limit_ns;
	return !contest->is_out_of_time ||
	       fail_with(error, "--duration passed before each command was timed once. Allow "
				"more time, or give the commands a shorter job.");
}

static bool prepare(struct contest *contest, unsigned int index, GError **error)
{
	const struct bench_plan *plan = contest->plan;

	return may_go_on(contest, error) &&
	       (!plan->prepare || plan->prepare(plan->context, index, error));
}

static void go_over_to_whole_runs(struct contest *contest, const struct contestant *cause,
				  const char *finding)
{
	if (!contest->is_in_turns)
		return;
	contest->is_in_turns = false;
	contest->why_whole_runs = g_strdup_printf("%s %s", cause->name, finding);
	tell_info(contest->listener,
		  "%s, so the commands are timed in whole runs, one after the other. That is less "
		  "precise than short turns.",
		  contest->why_whole_runs);
	contest->rounds = 0;
	for (unsigned int i = 0; i < contest->count; i++) {
		g_array_set_size(contest->contestants[i].seconds, 0);
		contest->contestants[i].total_seconds = 0;
		contest->contestants[i].ratios = (struct ratios){ 0 };
	}
}

/* Sets the contestant's last outcome, which may be a failure. `looks` may be NULL. */
static bool run_alone(struct contest *contest, unsigned int index, bool is_watched,
		      struct looks *looks, GError **error)
{
	struct contestant *contestant = &contest->contestants[index];
	auto_ptr(run) run = NULL;

	if (!prepare(contest, index, error) ||
	    !run_start(contestant->command, is_watched, &run, error))
		return false;
	while (!run_await(run, looks ? LOOK_NS : CHECK_NS)) {
		if (!may_go_on(contest, error))
			return false;
		if (!looks)
			continue;

		enum activity activity = session_activity(run->keeper);

		looks->all++;
		looks->waiting += activity == ACTIVITY_WAITING;
		looks->parallel += activity == ACTIVITY_PARALLEL;
	}
	contestant->last = *run->outcome;
	return true;
}

static bool has_new_output(const struct contestant *contestant)
{
	return contestant->last.output_digest != contestant->first.output_digest;
}

static bool accept_last(struct contestant *contestant, GError **error)
{
	if (!outcome_check(&contestant->last, contestant->name, contestant->command, error))
		return false;
	if (!contestant->first.is_complete)
		contestant->first = contestant->last;
	contestant->output_varies |= has_new_output(contestant);
	contestant->had_leftovers |= contestant->last.had_leftovers;
	return true;
}

bool contest_try_out(struct contest *contest, unsigned int index, GError **error)
{
	struct contestant *contestant = &contest->contestants[index];
	const struct outcome *outcome = &contestant->last;
	struct looks looks = { 0 };

	if (!run_alone(contest, index, contest->is_in_turns, &looks, error))
		return false;
	if (contest->is_in_turns && !outcome_is_success(outcome) &&
	    watch_may_have_caused(outcome->messages)) {
		go_over_to_whole_runs(contest, contestant, "fails while it is being checked");
		return contest_try_out(contest, index, error);
	}
	if (!accept_last(contestant, error))
		return false;

	unsigned int most_looks = MAX(looks.all / 2, LEAST_LOOKS);

	contestant->mostly_waits = !outcome->had_leftovers && looks.waiting > most_looks;
	if (*outcome->finding)
		go_over_to_whole_runs(contest, contestant, outcome->finding);
	else if (outcome->had_leftovers)
		go_over_to_whole_runs(contest, contestant, "leaves processes running");
	else if (contestant->mostly_waits)
		go_over_to_whole_runs(contest, contestant, "mostly waits");
	else if (looks.parallel > most_looks)
		go_over_to_whole_runs(contest, contestant, "keeps several threads busy");
	return true;
}

static bool begin_turn(struct round_in_turns *round, unsigned int index)
{
	if (!prepare(round->contest, index, &round->error))
		return false;
	if (!round->runs[index])
		return run_start(round->contest->contestants[index].command, false,
				 &round->runs[index], &round->error);
	session_signal(round->runs[index]->keeper, SIGCONT);
	return true;
}

static bool give_turn(void *context, unsigned int index)
{
	struct round_in_turns *round = context;

	round->is_abandoned = round->is_abandoned || !begin_turn(round, index);
	if (round->is_abandoned)
		return false;

	const struct run *run = round->runs[index];

	if (!run_await(run, TURN_NS)) {
		session_stop(run->keeper);
		return true;
	}
	round->contest->contestants[index].last = *run->outcome;
	if (!outcome_is_success(run->outcome)) {
		round->is_abandoned = true;
		round->failed = index;
	}
	return false;
}

/* Sets the last outcomes, and `failed` to the command that failed, or else 0. */
static bool run_in_turns(struct contest *contest, unsigned int *failed, GError **error)
{
	struct round_in_turns round = { contest };
	cpu_set_t cpus;

	if (!turns_stay_on_this_cpu(&cpus, error)) {
		error_add_line(error, "Pass --whole-runs to do without.");
		return false;
	}
	turns_deal(contest->random, contest->count, give_turn, &round);
	turns_leave_this_cpu(&cpus);
	for (unsigned int i = 0; i < contest->count; i++)
		run_destroy(round.runs[i]);
	*failed = round.failed;
	return !round.error || fail_from(error, &round.error);
}

/* Goes over to whole runs if the command did otherwise in turns than it does alone. */
static bool check_bears_turns(struct contest *contest, unsigned int index, GError **error)
{
	struct contestant *contestant = &contest->contestants[index];
	const struct outcome in_turns = contestant->last;
	bool has_failed = !outcome_is_success(&in_turns);

	if (has_failed || (has_new_output(contestant) && !contestant->output_varies)) {
		if (!run_alone(contest, index, false, NULL, error) ||
		    !accept_last(contestant, error))
			return false;
		contestant->last = in_turns;
		if (has_failed)
			go_over_to_whole_runs(contest, contestant,
					      "failed in turns, but not alone");
		else if (!contestant->output_varies)
			go_over_to_whole_runs(contest, contestant,
					      "prints something else in turns than alone");
	}
	if (in_turns.had_leftovers)
		go_over_to_whole_runs(contest, contestant, "leaves processes running");
	if (in_turns.cpu_seconds > SPIN_FACTOR * contestant->first.cpu_seconds + SPIN_SLACK_SECONDS)
		go_over_to_whole_runs(contest, contestant,
				      "takes far more CPU time in turns than alone");
	return true;
}

static void count_round(struct contest *contest)
{
	for (unsigned int i = 0; i < contest->count; i++) {
		struct contestant *contestant = &contest->contestants[i];
		double seconds = contestant->last.cpu_seconds;

		g_array_append_val(contestant->seconds, seconds);
		contestant->total_seconds += seconds;
		ratios_add(&contestant->ratios, contest->contestants[0].last.cpu_seconds, seconds);
	}
	contest->rounds++;
}

static bool play_in_turns(struct contest *contest, GError **error)
{
	unsigned int failed = 0;

	if (!run_in_turns(contest, &failed, error))
		return false;
	/* A failure cuts the round short, so that only the failed command has an outcome. */
	for (unsigned int i = failed; i < contest->count; i++) {
		struct contestant *contestant = &contest->contestants[i];

		if (!contest->plan->options.turns && !check_bears_turns(contest, i, error))
			return false;
		if (!contest->is_in_turns)
			return true;
		if (!accept_last(contestant, error))
			return false;
	}
	count_round(contest);
	return true;
}

/* Each second round goes backwards, which cancels a steady drift. */
static bool play_whole_runs(struct contest *contest, GError **error)
{
	bool is_backwards = contest->rounds % 2;

	if (!is_backwards)
		turns_shuffle(contest->random, contest->order, contest->count);
	for (unsigned int i = 0; i < contest->count; i++) {
		unsigned int index = contest->order[is_backwards ? contest->count - 1 - i : i];

		if (!run_alone(contest, index, false, NULL, error) ||
		    !accept_last(&contest->contestants[index], error))
			return false;
	}
	count_round(contest);
	return true;
}

bool contest_play_round(struct contest *contest, GError **error)
{
	return contest->is_in_turns ? play_in_turns(contest, error)
				    : play_whole_runs(contest, error);
}
