/* The daemon loop: when to drain, change the rate, save and stop. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/recorder.h"

#define TICK_NS NS_PER_SECOND
/* Drains start a tick apart, for rate control's sake, and slow down to this. */
#define LONGEST_DRAIN_GAP_NS (10 * NS_PER_SECOND)

#define NEVER UINT64_MAX

struct loop {
	struct recorder *recorder;
	bool stopping;
	bool interval_is_requested;
	int error;
	uint64_t drain_gap_ns;
	/* When each is next due. */
	uint64_t tick_ns;
	uint64_t drain_ns;
	uint64_t interval_ns;
	uint64_t end_ns;
};

static uint64_t now(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

void recorder_update_daemon_time(struct recorder *recorder)
{
	uint64_t used_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) +
			   broker_cpu_time_ns(recorder->broker) +
			   refresher_cpu_time_ns(recorder->refresher);

	recorder->totals.daemon_ns = MAX(recorder->totals.daemon_ns, used_ns);
}

static void fail_on(struct loop *loop, int error)
{
	loop->error = loop->error ?: error;
	loop->stopping |= error != 0;
}

static void drain(struct loop *loop, bool is_last)
{
	struct recorder *recorder = loop->recorder;

	if (recorder->sampler->lookahead)
		lookahead_follow_clock(recorder->sampler->lookahead);
	fail_on(loop, drain_table(&recorder->drain, recorder->rate.pace, is_last));
}

/* Each count belongs to one pace, so the events stand still for a drain between the two. */
static void change_pace(struct loop *loop, struct pace pace)
{
	struct recorder *recorder = loop->recorder;

	events_stop(recorder->events);
	drain(loop, false);
	recorder->rate.pace = pace;
	events_start(recorder->events, pace);
}

static void drain_and_adjust(struct loop *loop)
{
	struct recorder *recorder = loop->recorder;

	drain(loop, false);
	recorder_update_daemon_time(recorder);

	struct pace pace = rate_decide(&recorder->rate, &recorder->totals, now());

	if (pace.period != recorder->rate.pace.period ||
	    pace.thinning != recorder->rate.pace.thinning)
		change_pace(loop, pace);
	events_follow_cpus(recorder->events);
	/* A binary that waits for its last refresh keeps a file system busy meanwhile. */
	if (!refresher_release_files(recorder->refresher))
		loop->interval_ns = now();
	loop->drain_ns = now() + loop->drain_gap_ns;
	loop->drain_gap_ns = MIN(2 * loop->drain_gap_ns, LONGEST_DRAIN_GAP_NS);
}

static void finish_interval(struct loop *loop)
{
	struct recorder *recorder = loop->recorder;

	drain_and_adjust(loop);
	service_end_interval(recorder->service, loop->interval_is_requested);
	loop->interval_is_requested = false;
	loop->interval_ns = now() + recorder->options->service.interval_ns;
}

static bool command_runs(const struct recorder *recorder)
{
	return recorder->launch && recorder->launch->exit_status < 0;
}

/* The next signal, or 0. One that asks us to stop is passed on to the command. */
static int take_signal(struct recorder *recorder)
{
	struct signalfd_siginfo info;

	if (read(recorder->signal_fd, &info, sizeof(info)) != sizeof(info))
		return 0;
	if (info.ssi_signo != SIGUSR1)
		broker_lose_patience(recorder->broker);
	/* What comes from the terminal has reached the command too. */
	if (info.ssi_signo != SIGUSR1 && info.ssi_code != SI_KERNEL && command_runs(recorder))
		broker_signal_command(recorder->broker, (int)info.ssi_signo);
	return (int)info.ssi_signo;
}

static void check_targets(struct loop *loop)
{
	loop->stopping |= !targets_update(&loop->recorder->targets, loop->recorder->broker);
}

/* Some file systems give every directory a link count of 0. */
static bool directory_was_removed(void)
{
	char path[PATH_MAX];
	struct stat status;

	return !stat(".", &status) && !status.st_nlink && !getcwd(path, sizeof(path));
}

/* Only a new start mends these, so a service must fail rather than run on to no purpose. */
static int check_essentials(const struct recorder *recorder)
{
	if (broker_has_died(recorder->broker))
		return log_error(-EPIPE, "the process spgo-broker was killed, and recording cannot "
					 "go on without it. Start spgo-bpf again.");
	if (directory_was_removed())
		return log_error(-ENOENT,
				 "%s was removed, so nothing can be saved. Start spgo-bpf again.",
				 recorder->directory);
	return 0;
}

static void do_what_is_due(struct loop *loop)
{
	struct recorder *recorder = loop->recorder;
	uint64_t time_ns = now();

	if (time_ns >= loop->end_ns) {
		loop->stopping = true;
	} else if (time_ns >= loop->interval_ns || loop->interval_is_requested ||
		   build_table_seal_is_due(recorder->builds)) {
		finish_interval(loop);
	} else if (time_ns >= loop->drain_ns || file_table_wants_drain(recorder->files)) {
		drain_and_adjust(loop);
	}
	events_step(recorder->events);
	if (time_ns >= loop->tick_ns) {
		if (rate_wants_drain(&recorder->rate,
				     table_pending_samples(recorder->sampler->table)))
			loop->drain_ns = time_ns;
		check_targets(loop);
		service_tick(recorder->service);
		fail_on(loop, check_essentials(recorder));
		loop->tick_ns = time_ns + TICK_NS;
	}
}

static struct timespec time_to_wait(const struct loop *loop, uint64_t time_ns)
{
	uint64_t wake_ns =
		MIN(MIN(loop->tick_ns, loop->drain_ns), MIN(loop->interval_ns, loop->end_ns));

	wake_ns = MIN(wake_ns, events_due_ns(loop->recorder->events));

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
	struct timespec timeout = time_to_wait(loop, now());
	struct pollfd watched[SERVICE + SERVICE_FDS] = {
		[SIGNAL] = { recorder->signal_fd, POLLIN },
		[TABLE] = { table_request_fd(recorder->sampler->table), POLLIN },
		[FILES] = { file_table_fd(recorder->files), POLLIN },
		[TARGET] = { targets_fd(&recorder->targets), POLLIN },
		[COMMAND] = { recorder->launch ? recorder->launch->pidfd : -1, POLLIN },
	};

	service_watch(recorder->service, &watched[SERVICE]);
	if (ppoll(watched, G_N_ELEMENTS(watched), &timeout, NULL) <= 0)
		return;
	if (watched[FILES].revents)
		file_table_answer(recorder->files);
	if (watched[TABLE].revents)
		drain(loop, false);
	service_react(recorder->service, &watched[SERVICE]);
	if (watched[TARGET].revents)
		check_targets(loop);
	if (watched[COMMAND].revents) {
		launch_wait(recorder->launch);
		loop->stopping = true;
	}
	for (int signal; watched[SIGNAL].revents && (signal = take_signal(recorder));) {
		loop->interval_is_requested |= signal == SIGUSR1;
		loop->stopping |= signal != SIGUSR1;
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
	uint64_t start_ns = now();

	while (refresher_fd(recorder->refresher) >= 0) {
		bool interrupted = false;

		log_progress("writing profiles...");
		wait_for(recorder, refresher_fd(recorder->refresher), &interrupted);
		refresher_step(recorder->refresher);
		/* timeout(1) and sudo deliver one request twice, so an early second one is an echo.
		 */
		if (interrupted && now() - start_ns > TICK_NS) {
			log_warning("interrupted. The counts are saved; `spgo-bpf export %s` makes "
				    "profiles of them.",
				    recorder->directory);
			return;
		}
	}
}

static void warn_of_survivors(struct recorder *recorder)
{
	if (record_attaches(recorder->options) || command_runs(recorder))
		return;

	g_autoptr(GArray) alive = membership_list(recorder->targets.membership);

	if (alive->len)
		log_warning("%s has ended, and with it the recording, but it left children running "
			    "(%u). To record those, use --pid, as in `spgo-bpf --pid %d`.",
			    recorder->launch->name, alive->len, g_array_index(alive, pid_t, 0));
}

static void finish(struct loop *loop)
{
	struct recorder *recorder = loop->recorder;

	events_stop(recorder->events);
	drain(loop, true);
	warn_of_survivors(recorder);
	path_filter_warn_of_unmatched(recorder->filter);
	g_clear_pointer(&recorder->events, events_destroy);
	g_clear_pointer(&recorder->targets.membership, membership_destroy);
	service_stop(recorder->service);
	await_last_refresh(recorder);
	fail_on(loop, service_finish(recorder->service));
}

static int run(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	uint64_t start_ns = recorder->start_ns = now();
	struct loop loop = {
		.recorder = recorder,
		.drain_gap_ns = TICK_NS,
		.tick_ns = start_ns + TICK_NS,
		.drain_ns = start_ns + TICK_NS,
		.interval_ns = start_ns + options->service.interval_ns,
		.end_ns = options->duration_ns ? start_ns + options->duration_ns : NEVER,
	};

	rate_start(&recorder->rate, start_ns);
	service_start(recorder->service);
	while (!loop.stopping) {
		wait_and_react(&loop);
		if (!loop.stopping)
			do_what_is_due(&loop);
	}
	finish(&loop);
	return loop.error;
}

/* A command that is the target runs to its own end. One that only sets the duration is over. */
static int outlast_command(struct recorder *recorder)
{
	bool is_spent = command_runs(recorder) && record_attaches(recorder->options);
	bool interrupted = false;

	if (is_spent)
		broker_signal_command(recorder->broker, SIGTERM);
	else if (command_runs(recorder) && recorder->options->duration_ns)
		log_info("the recording is over; waiting for %s to end.", recorder->launch->name);
	while (command_runs(recorder)) {
		if (wait_for(recorder, recorder->launch->pidfd, &interrupted))
			launch_wait(recorder->launch);
	}
	return is_spent ? EXIT_SUCCESS : recorder->launch->exit_status;
}

int record(const struct record_options *options)
{
	__attribute__((cleanup(recorder_deinit))) struct recorder recorder;

	if (recorder_init(&recorder, options))
		return options->command ? EXIT_RECORDER_FAILED : EXIT_FAILURE;

	if (options->command && launch_release(recorder.launch))
		return recorder.launch->exit_status;

	int error = run(&recorder);

	if (!options->command)
		return error ? EXIT_FAILURE : EXIT_SUCCESS;

	int exit_status = outlast_command(&recorder);

	return error ? EXIT_RECORDER_FAILED : exit_status;
}
