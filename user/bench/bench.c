/* From a plan to a contest, and for how many rounds that goes on. */
#include "bench/bench.h"

#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "bench/contest.h"
#include "bench/session.h"

#define DEFAULT_DURATION_NS (50 * NS_PER_SECOND)
#define DEFAULT_MOST_ROUNDS 500

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP };

struct signal_state {
	struct sigaction actions[G_N_ELEMENTS(ending_signals)];
	sigset_t mask;
};

static void catch_signals(struct signal_state *before)
{
	const struct sigaction action = { .sa_handler = contest_interrupt, .sa_flags = SA_RESTART };
	sigset_t caught;

	contest_interrupt(0);
	sigemptyset(&caught);
	for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
		sigaction(ending_signals[i], NULL, &before->actions[i]);
		/* As under nohup. */
		if (ending_signals[i] == SIGHUP && before->actions[i].sa_handler == SIG_IGN)
			continue;
		sigaction(ending_signals[i], &action, NULL);
		sigaddset(&caught, ending_signals[i]);
	}
	pthread_sigmask(SIG_UNBLOCK, &caught, &before->mask);
}

static void restore_signals(const struct signal_state *before)
{
	pthread_sigmask(SIG_SETMASK, &before->mask, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
		sigaction(ending_signals[i], &before->actions[i], NULL);
}

static bool check_commands(const char *const *commands, GError **error)
{
	unsigned int count = g_strv_length((char **)commands);

	if (count < 2 || count > BENCH_MOST_COMMANDS)
		return fail_as(error, FAILURE_USAGE,
			       "bench compares 2 to %d commands, not %u. Put each in quotes, as in "
			       "spgo-bpf bench './app 2000' './app-pgo 2000'",
			       BENCH_MOST_COMMANDS, count);
	for (unsigned int i = 0; i < count; i++) {
		if (!commands[i][strspn(commands[i], " \t\n")])
			return fail_as(error, FAILURE_USAGE,
				       "command %u is empty. Is a shell variable unset?", i + 1);
	}
	return true;
}

static void contest_init(struct contest *contest, const struct bench_plan *plan,
			 const struct listener *listener)
{
	*contest = (struct contest){
		.plan = plan,
		.listener = listener,
		.count = g_strv_length((char **)plan->commands),
		.is_in_turns = !plan->options.whole_runs,
		.random = g_rand_new(),
		.start_ns = monotonic_ns(),
	};
	contest->contestants = g_new0(struct contestant, contest->count);
	for (unsigned int i = 0; i < contest->count; i++) {
		struct contestant *contestant = &contest->contestants[i];

		contestant->command = plan->commands[i];
		contestant->name =
			plan->names ? g_strdup(plan->names[i]) : g_strdup_printf("%c", 'A' + i);
		contestant->seconds = array_create(double);
	}
}

static void contest_deinit(struct contest *contest)
{
	for (unsigned int i = 0; i < contest->count; i++) {
		g_free(contest->contestants[i].name);
		g_array_unref(contest->contestants[i].seconds);
	}
	g_free(contest->contestants);
	g_free(contest->why_whole_runs);
	g_rand_free(contest->random);
}

static G_GNUC_PRINTF(2, 3) void show_progress(const struct contest *contest, const char *format,
					      ...)
{
	g_autofree char *line = FORMAT_ARGUMENTS(format);

	if (contest->plan->show_progress)
		contest->plan->show_progress(contest->plan->context, line);
}

static void show_round(const struct contest *contest)
{
	struct saving saving = contest_saving(contest, 1);
	g_autoptr(GString) line = g_string_new(NULL);

	if (contest->plan->options.rounds)
		g_string_append_printf(line, " of %" G_GUINT64_FORMAT,
				       contest->plan->options.rounds);
	if (contest->rounds > 2)
		g_string_append_printf(line, "; so far %s saves %.1f%% ± %.1f%%",
				       contest->contestants[1].name, saving.percent,
				       saving.interval_percent);
	show_progress(contest, "timing: round %u%s", contest->rounds + 1, line->str);
}

/* More rounds of commands that do next to nothing would only time the shell. */
static bool is_settled(const struct contest *contest)
{
	for (unsigned int i = 1; i < contest->count; i++) {
		if (!contest_saving(contest, i).is_settled &&
		    !(contestant_is_trivial(&contest->contestants[0]) &&
		      contestant_is_trivial(&contest->contestants[i])))
			return false;
	}
	return true;
}

static bool wants_round(const struct contest *contest, uint64_t last_round_ns)
{
	const struct bench_options *options = &contest->plan->options;
	/* With a margin, since a round that is cut off is wasted. */
	uint64_t end_ns = monotonic_ns() - contest->start_ns + last_round_ns * 3 / 2;

	if (!contest->rounds)
		return true;
	if (options->duration_ns && end_ns > options->duration_ns)
		return false;
	if (options->rounds)
		return contest->rounds < options->rounds;
	if (contest->rounds < SAVING_LEAST_ROUNDS)
		return true;
	return !is_settled(contest) &&
	       (options->duration_ns ||
		(end_ns <= DEFAULT_DURATION_NS && contest->rounds < DEFAULT_MOST_ROUNDS));
}

static bool play(struct contest *contest, GError **error)
{
	for (unsigned int i = 0; !contest->plan->options.turns && i < contest->count; i++) {
		show_progress(contest, "timing: a first run of %s", contest->contestants[i].name);
		if (!contest_try_out(contest, i, error))
			return false;
	}
	for (uint64_t round_ns = 0; wants_round(contest, round_ns);) {
		uint64_t before_ns = monotonic_ns();

		show_round(contest);
		if (!contest_play_round(contest, error))
			return false;
		round_ns = monotonic_ns() - before_ns;
	}
	return true;
}

bool bench_run(const struct bench_plan *plan, const struct listener *listener, json_t **result,
	       GError **error)
{
	if (!bench_options_check(&plan->options, error) || !check_commands(plan->commands, error) ||
	    !session_check_visible(error))
		return false;

	__attribute__((cleanup(contest_deinit))) struct contest contest;
	g_autoptr(GError) cause = NULL;
	struct signal_state signals;

	contest_init(&contest, plan, listener);
	catch_signals(&signals);

	bool has_result = play(&contest, &cause) || (contest.is_out_of_time && contest.rounds);

	restore_signals(&signals);
	if (!contest_check_uninterrupted(error))
		return false;
	if (!has_result)
		return fail_from(error, &cause);
	contest_warn(&contest);
	*result = contest_result(&contest);
	return true;
}
