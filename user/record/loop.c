/* The daemon loop: when to drain, change the rate, save and stop. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/shell.h"
#include "record/recorder.h"

#define TICK_NS NS_PER_SECOND
/* Drains start a tick apart, for rate control's sake, and slow down to this. */
#define LONGEST_DRAIN_GAP_NS (10 * NS_PER_SECOND)

#define NEVER UINT64_MAX

struct loop {
	struct recorder *recorder;
	bool stopping;
	bool interval_is_requested;
	bool has_failed;
	uint64_t drain_gap_ns;
	/* When each is next due. */
	uint64_t tick_ns;
	uint64_t drain_ns;
	uint64_t interval_ns;
	uint64_t end_ns;
};

static void stop(struct loop *loop, enum stop_reason reason)
{
	loop->stopping = true;
	if (loop->recorder->goal)
		goal_stop(loop->recorder->goal, reason);
}

/* Takes the error. Only a new start mends these, so a service must fail rather than run on. */
static void stop_for(struct loop *loop, GError **error)
{
	log_failure(*error);
	g_clear_error(error);
	loop->has_failed = true;
	stop(loop, STOP_RECORDER_FAILED);
}

static void drain(struct loop *loop, bool is_last)
{
	GError *error = NULL;

	if (!drain_table(&loop->recorder->drain, is_last, &error))
		stop_for(loop, &error);
}

/* Each count belongs to one pace, so the events stand still for a drain between the two. */
static void change_pace(struct loop *loop, struct pace pace)
{
	struct sampling *sampling = loop->recorder->sampling;

	sampling_stop(sampling);
	drain(loop, false);
	sampling->rate.pace = pace;
	events_start(sampling->events, pace);
}

/* Each count belongs to one source too, so none of the old one's may wait for its file. */
static void change_source(struct loop *loop)
{
	struct recorder *recorder = loop->recorder;
	GError *error = NULL;

	sampling_stop(recorder->sampling);
	drain(loop, true);
	/* The time that gave no counts must not add to the weight of the next ones. */
	recorder->drain.unassigned_cpu_ns = 0;
	loop->drain_gap_ns = TICK_NS;
	if (!sampling_move_on(recorder->sampling, &error))
		stop_for(loop, &error);
}

static void adjust_pace(struct loop *loop)
{
	struct sampling *sampling = loop->recorder->sampling;

	service_count_cost(loop->recorder->service);

	struct pace pace = sampling_decide_pace(sampling);

	if (pace.period != sampling->rate.pace.period ||
	    pace.thinning != sampling->rate.pace.thinning)
		change_pace(loop, pace);
}

static void drain_on_request(struct loop *loop)
{
	if (sampling_dismiss_request(loop->recorder->sampling))
		return;
	drain(loop, false);
	if (meter_throttled_share(loop->recorder->sampling->meter))
		adjust_pace(loop);
}

static void drain_and_adjust(struct loop *loop)
{
	struct recorder *recorder = loop->recorder;
	struct sampling *sampling = recorder->sampling;

	drain(loop, false);
	if (sampling_should_move_on(sampling))
		change_source(loop);
	else
		adjust_pace(loop);
	events_follow_cpus(sampling->events);
	/* A binary that waits for its last refresh keeps a file system busy meanwhile. */
	if (!service_release_files(recorder->service))
		loop->interval_ns = monotonic_ns();
	loop->drain_ns = monotonic_ns() + loop->drain_gap_ns;
	loop->drain_gap_ns = MIN(2 * loop->drain_gap_ns, LONGEST_DRAIN_GAP_NS);
}

static void finish_interval(struct loop *loop)
{
	struct recorder *recorder = loop->recorder;

	drain_and_adjust(loop);
	service_end_interval(recorder->service, loop->interval_is_requested);
	loop->interval_is_requested = false;
	loop->interval_ns = monotonic_ns() + recorder->options->service.interval_ns;
}

/* The next signal, or 0. One that asks us to stop is passed on to the command. */
static int take_signal(struct recorder *recorder)
{
	struct signalfd_siginfo info;

	if (read(recorder->signal_fd, &info, sizeof(info)) != sizeof(info))
		return 0;
	if (info.ssi_signo != SIGUSR1) {
		recorder->is_interrupted = true;
		broker_lose_patience(recorder->broker);
	}
	/* What comes from the terminal has reached the command too. */
	if (info.ssi_signo != SIGUSR1 && info.ssi_code != SI_KERNEL &&
	    targets_command_runs(recorder->targets))
		targets_signal_command(recorder->targets, (int)info.ssi_signo);
	return (int)info.ssi_signo;
}

static void check_targets(struct loop *loop)
{
	if (!targets_update(loop->recorder->targets))
		stop(loop, STOP_TARGET_ENDED);
}

static bool check_broker(const struct broker *broker, GError **error)
{
	return !broker_has_died(broker) ||
	       fail_with(error, "the process spgo-broker was killed, and recording cannot go on "
				"without it. Start spgo-bpf again.");
}

static void do_what_is_due(struct loop *loop)
{
	struct recorder *recorder = loop->recorder;
	GError *error = NULL;
	uint64_t time_ns = monotonic_ns();

	if (time_ns >= loop->end_ns) {
		stop(loop, STOP_DURATION);
	} else if (time_ns >= loop->interval_ns || loop->interval_is_requested ||
		   build_table_seal_is_due(recorder->drain.builds)) {
		finish_interval(loop);
	} else if (time_ns >= loop->drain_ns || file_table_wants_drain(recorder->sampling->files)) {
		drain_and_adjust(loop);
	}
	sampling_step(recorder->sampling);
	if (time_ns >= loop->tick_ns) {
		if (rate_wants_drain(&recorder->sampling->rate,
				     table_pending_samples(recorder->sampling->sampler->table)))
			loop->drain_ns = time_ns;
		check_targets(loop);
		if (!service_tick(recorder->service, &error) ||
		    !check_broker(recorder->broker, &error))
			stop_for(loop, &error);
		loop->tick_ns = time_ns + TICK_NS;
	}
}

static void pursue_goal(struct loop *loop)
{
	struct goal *goal = loop->recorder->goal;

	if (goal_wants_check(goal)) {
		drain_and_adjust(loop);
		loop->interval_is_requested |= !loop->stopping && goal_check(goal);
	}
	loop->stopping |= !goal_pursue(goal);
}

static void reap_command(struct recorder *recorder)
{
	launch_wait(recorder->targets->launch);
	if (recorder->goal)
		goal_end_run(recorder->goal);
}

static struct timespec time_to_wait(const struct loop *loop, uint64_t time_ns)
{
	uint64_t wake_ns =
		MIN(MIN(loop->tick_ns, loop->drain_ns), MIN(loop->interval_ns, loop->end_ns));

	wake_ns = MIN(wake_ns, events_due_ns(loop->recorder->sampling->events));
	if (loop->recorder->goal)
		wake_ns = MIN(wake_ns, goal_due_ns(loop->recorder->goal));

	uint64_t wait_ns = wake_ns > time_ns ? wake_ns - time_ns : 0;

	return (struct timespec){ (time_t)(wait_ns / NS_PER_SECOND),
				  (long)(wait_ns % NS_PER_SECOND) };
}

static void wait_and_react(struct loop *loop)
{
	enum {
		SIGNAL,
		TABLE,
		FILES,
		TARGET,
		COMMAND,
		SERVICE,
	};
	struct recorder *recorder = loop->recorder;
	struct timespec timeout = time_to_wait(loop, monotonic_ns());
	struct pollfd watched[SERVICE + SERVICE_FDS] = {
		[SIGNAL] = { recorder->signal_fd, POLLIN },
		[TABLE] = { table_request_fd(recorder->sampling->sampler->table), POLLIN },
		[FILES] = { file_table_fd(recorder->sampling->files), POLLIN },
		[TARGET] = { targets_fd(recorder->targets), POLLIN },
		[COMMAND] = { targets_command_runs(recorder->targets)
				      ? recorder->targets->launch->pidfd
				      : -1,
			      POLLIN },
	};

	service_watch(recorder->service, &watched[SERVICE]);
	if (ppoll(watched, G_N_ELEMENTS(watched), &timeout, NULL) <= 0)
		return;
	if (watched[FILES].revents)
		file_table_answer(recorder->sampling->files);
	if (watched[TABLE].revents)
		drain_on_request(loop);
	service_react(recorder->service, &watched[SERVICE]);
	if (watched[TARGET].revents)
		check_targets(loop);
	/* Before the command's end, which is no failure of its own if a signal of ours caused it.
	 */
	for (int signal; (watched[SIGNAL].revents || watched[COMMAND].revents) &&
			 (signal = take_signal(recorder));) {
		if (signal == SIGUSR1)
			loop->interval_is_requested = true;
		else
			stop(loop, STOP_INTERRUPTED);
	}
	if (watched[COMMAND].revents) {
		reap_command(recorder);
		loop->stopping |= !recorder->goal;
	}
}

/* Whether `fd` became readable within a tick. Sets `*interrupted` if a signal asks us to stop. */
static bool wait_for(struct recorder *recorder, int fd, bool *interrupted)
{
	struct pollfd watched[] = { { fd, POLLIN }, { recorder->signal_fd, POLLIN } };

	poll(watched, G_N_ELEMENTS(watched), TICK_NS / NS_PER_MS);
	for (int signal; (signal = take_signal(recorder));)
		*interrupted |= signal != SIGUSR1;
	return watched[0].revents;
}

static void await_last_refresh(struct recorder *recorder)
{
	uint64_t start_ns = monotonic_ns();

	for (int fd; (fd = service_continue_stopping(recorder->service)) >= 0;) {
		bool interrupted = false;

		log_progress("writing profiles...");
		wait_for(recorder, fd, &interrupted);
		/* timeout(1) and sudo send one request twice: an early second is an echo. */
		if (interrupted && monotonic_ns() - start_ns > TICK_NS) {
			g_autofree char *directory =
				shell_word(service_directory(recorder->service));

			log_warning("interrupted. The counts are saved; `spgo-bpf export %s` makes "
				    "profiles of them.",
				    directory);
			return;
		}
	}
}

static bool command_goes_on(const struct recorder *recorder)
{
	return targets_command_runs(recorder->targets) &&
	       !target_is_attached(&recorder->options->target);
}

static void finish(struct loop *loop)
{
	struct recorder *recorder = loop->recorder;
	GError *error = NULL;

	sampling_stop(recorder->sampling);
	fd_close(&recorder->claims);
	drain(loop, true);
	targets_stop(recorder->targets);
	sampling_finish(recorder->sampling);
	if (!service_stop(recorder->service, command_goes_on(recorder), &error))
		stop_for(loop, &error);
	await_last_refresh(recorder);
	if (recorder->goal)
		goal_conclude(recorder->goal);
	if (!service_finish(recorder->service, command_goes_on(recorder), &error))
		stop_for(loop, &error);
}

static bool run(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	uint64_t start_ns = monotonic_ns();
	struct loop loop = {
		.recorder = recorder,
		.drain_gap_ns = TICK_NS,
		.tick_ns = start_ns + TICK_NS,
		.drain_ns = start_ns + TICK_NS,
		.interval_ns = start_ns + options->service.interval_ns,
		.end_ns = options->duration_ns ? start_ns + options->duration_ns : NEVER,
	};

	rate_start(&recorder->sampling->rate, start_ns);
	service_start(recorder->service);
	while (!loop.stopping) {
		wait_and_react(&loop);
		if (!loop.stopping)
			do_what_is_due(&loop);
		if (!loop.stopping && recorder->goal)
			pursue_goal(&loop);
	}
	finish(&loop);
	return !loop.has_failed;
}

/* A command that is the target runs to its own end. One that only sets the duration is over. */
static int outlast_command(struct recorder *recorder)
{
	struct targets *targets = recorder->targets;
	bool is_spent = targets_command_runs(targets) && target_is_attached(targets->options);
	bool interrupted = false;

	if (is_spent)
		targets_signal_command(targets, SIGTERM);
	else if (targets_command_runs(targets) &&
		 (recorder->options->duration_ns || (recorder->goal && !recorder->is_interrupted)))
		log_info("the recording is over; waiting for %s to end.", targets->launch->name);
	while (targets_command_runs(targets)) {
		if (!wait_for(recorder, targets->launch->pidfd, &interrupted))
			continue;
		/* An end that we brought about is not the command's failure. */
		if (is_spent || recorder->is_interrupted)
			launch_wait(targets->launch);
		else
			reap_command(recorder);
	}
	return is_spent ? EXIT_SUCCESS : targets->launch->exit_status;
}

int record(const struct record_options *options)
{
	__attribute__((cleanup(recorder_deinit))) struct recorder recorder;
	bool has_command = options->target.command;
	int failure_status = has_command ? EXIT_RECORDER_FAILED : EXIT_FAILURE;
	g_autoptr(GError) error = NULL;

	if (!recorder_init(&recorder, options, &error)) {
		log_failure(error);
		return failure_status;
	}
	if (has_command && !launch_release(recorder.targets->launch, &error)) {
		log_failure(error);
		return recorder.targets->launch->exit_status;
	}

	bool ok = run(&recorder);
	int exit_status = has_command ? outlast_command(&recorder) : EXIT_SUCCESS;

	if (recorder.goal)
		return goal_report(recorder.goal);
	return ok ? exit_status : failure_status;
}
