/* Starting a recording. Nothing of a target's is parsed until privilege is gone. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/recorder.h"
#include "store/profiles.h"

/* Each CPU takes a descriptor or two. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int catch_signals(struct recorder *recorder)
{
	struct sigaction hangup;
	sigset_t caught;

	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	sigaddset(&caught, SIGUSR1);
	/* A blocked signal is delivered even if it is ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&caught, SIGHUP);
	sigprocmask(SIG_BLOCK, &caught, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	recorder->signal_fd = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
	if (recorder->signal_fd < 0)
		return log_error(-errno, "cannot catch signals: %m. Check `ulimit -n`.");
	return 0;
}

static int start_broker(struct recorder *recorder)
{
	const struct program_target *program = recorder->targets.program;
	const struct broker_mandate mandate = {
		.events = recorder->sampler->events,
		.event_count = recorder->sampler->event_count,
		.program = program ? program->path : NULL,
		.command_pidfd = recorder->launch ? recorder->launch->pidfd : -1,
	};

	return broker_start(&mandate, &recorder->broker);
}

static int connect_to_bpf(struct recorder *recorder)
{
	struct bpf_object *object = recorder->sampler->object;

	return membership_create(object, recorder->launch ? recorder->launch->pid : 0,
				 &recorder->targets.membership)
		       ?: file_table_create(object, recorder->broker, recorder->filter,
					    &recorder->files);
}

static int may_execute(const char *path)
{
	return access(path, X_OK) < 0 ? -errno : 0;
}

/* Profiles are written by a child that executes this program again. */
static int check_own_executable(const struct user *user)
{
	int error = user_try(user, may_execute, "/proc/self/exe");

	if (!error || error == -ECANCELED)
		return error;
	return log_error(error,
			 "user %u may not execute spgo-bpf itself, and so could write no profile: "
			 "%s. Run chmod a+x on it, or name another user with --user.",
			 user->uid, g_strerror(-error));
}

static int enter_output(const struct record_options *options, struct user *user)
{
	uid_t uid = user->uid;
	int error =
		check_own_executable(user) ?: output_enter(options->directory, user, options->user);

	return error || user->uid == uid ? error : check_own_executable(user);
}

static int set_up_with_privilege(struct recorder *recorder, struct user *user)
{
	const struct record_options *options = recorder->options;
	int error = privilege_check();

	/* The command comes first, so that it inherits nothing that we change. */
	if (!error && options->command)
		error = launch_create(options->command, user, &recorder->launch);
	if (error)
		return error;
	raise_descriptor_limit();
	recorder->filter = path_filter_create(options->include, options->exclude);
	return targets_init(&recorder->targets, options) ?:
		       sampler_create(options, &recorder->sampler) ?:
		       catch_signals(recorder) ?:
		       start_broker(recorder) ?:
		       connect_to_bpf(recorder) ?:
		       service_create(recorder, &recorder->service) ?:
		       enter_output(options, user) ?:
		       privilege_drop(user);
}

static int start_sampling(struct recorder *recorder)
{
	struct targets *targets = &recorder->targets;

	if (!record_attaches(recorder->options))
		membership_add(targets->membership, recorder->launch->pid);

	int error = targets_start(targets, recorder->broker)
			    ?: events_create(recorder->broker, recorder->sampler,
					     recorder->rate.pace, &recorder->events);

	if (error)
		return error;
	recorder->meter =
		(struct meter){ recorder->sampler, targets->membership, recorder->events };
	meter_start(&recorder->meter);
	events_start(recorder->events, recorder->rate.pace);
	return 0;
}

int recorder_init(struct recorder *recorder, const struct record_options *options)
{
	__attribute__((cleanup(user_deinit))) struct user user = { 0 };

	*recorder = (struct recorder){ .options = options, .signal_fd = -1, .targets.pidfd = -1 };

	int error = user_init(&user, options->user) ?: set_up_with_privilege(recorder, &user) ?:
			    output_check_writable(options->directory);

	if (error)
		return error;
	recorder->directory = g_get_current_dir();
	recorder->builds = build_table_create(recorder->sampler->cpu.name, options->labels);
	recorder->refresher = refresher_create(recorder->builds, &options->export);
	recorder->drain = (struct drain){
		.sampler = recorder->sampler,
		.files = recorder->files,
		.builds = recorder->builds,
		.meter = &recorder->meter,
		.totals = &recorder->totals,
		.waiting = g_array_new(false, false, sizeof(struct waiting_slot)),
		.last_unix_ns = (int64_t)clock_ns(CLOCK_REALTIME),
	};
	rate_init(&recorder->rate, options, recorder->sampler);
	return start_sampling(recorder);
}

void recorder_deinit(struct recorder *recorder)
{
	service_destroy(recorder->service);
	refresher_destroy(recorder->refresher);
	build_table_destroy(recorder->builds);
	g_clear_pointer(&recorder->drain.waiting, g_array_unref);
	events_destroy(recorder->events);
	file_table_destroy(recorder->files);
	path_filter_destroy(recorder->filter);
	launch_destroy(recorder->launch);
	broker_destroy(recorder->broker);
	targets_deinit(&recorder->targets);
	sampler_destroy(recorder->sampler);
	fd_close(&recorder->signal_fd);
	g_free(recorder->directory);
}
