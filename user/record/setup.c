/* Starting a recording. Nothing of a target's is parsed until privilege is gone. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "record/directory.h"
#include "record/exclusion.h"
#include "record/recorder.h"

/* Each CPU takes a descriptor or two. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static bool catch_signals(struct recorder *recorder, GError **error)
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
	return recorder->signal_fd >= 0 ||
	       fail_with(error, "cannot catch signals: %m. Check `ulimit -n`.");
}

static bool start_broker(struct recorder *recorder, GError **error)
{
	const struct program_target *program = recorder->targets->program;
	g_autoptr(GArray) events = sampler_all_events(recorder->sampling->first_sampler);
	const struct broker_mandate mandate = {
		.events = (const struct broker_event *)(void *)events->data,
		.event_count = events->len,
		.program = program ? program->path : NULL,
		.command_pidfd = recorder->targets->launch ? recorder->targets->launch->pidfd : -1,
	};

	return broker_start(&mandate, &recorder->broker, error);
}

static int may_execute(const char *path)
{
	return access(path, X_OK) < 0 ? -errno : 0;
}

/* Profiles are written by a child that executes this program again. */
static bool check_own_executable(const struct user *user, GError **error)
{
	int result;

	if (!user_try(user, may_execute, "/proc/self/exe", &result, error))
		return false;
	return !result ||
	       fail_with(error,
			 "user %u may not execute spgo-bpf itself, and so could write no profile: "
			 "%s. Run chmod a+x on it, or name another user with --user.",
			 user->uid, g_strerror(-result));
}

static bool enter_output(const struct record_options *options, struct user *user, GError **error)
{
	uid_t uid = user->uid;

	return check_own_executable(user, error) &&
	       directory_enter(options->directory, user, options->user, error) &&
	       (user->uid == uid || check_own_executable(user, error));
}

static bool set_up_with_privilege(struct recorder *recorder, struct user *user, GError **error)
{
	const struct record_options *options = recorder->options;

	/* The command comes first, so that it inherits nothing that we change. */
	if (!privilege_check(error) ||
	    !targets_create(&options->target, user, &recorder->targets, error))
		return false;
	raise_descriptor_limit();
	if (!sampling_create(&options->sampling, &options->target, &recorder->sampling, error))
		return false;

	const struct sampler *sampler = recorder->sampling->sampler;
	auto_ptr(scope) scope = scope_create(recorder->targets);

	if (!format_check_source(options->service.export.format, sampler->ops->source, error)) {
		error_add_line(error, "%s.", sampler->reason);
		return false;
	}
	recorder->sampling->needs_branches =
		!format_check_source(options->service.export.format, SOURCE_IP, NULL);
	return catch_signals(recorder, error) && start_broker(recorder, error) &&
	       targets_connect(recorder->targets, recorder->broker, sampler->object, error) &&
	       sampling_connect(recorder->sampling, recorder->broker, error) &&
	       service_create(&options->service, recorder->sampling, &recorder->service, error) &&
	       enter_output(options, user, error) &&
	       exclusion_claim(scope, options->directory, &recorder->claims, error) &&
	       privilege_drop(user, error);
}

bool recorder_init(struct recorder *recorder, const struct record_options *options, GError **error)
{
	__attribute__((cleanup(user_deinit))) struct user user = { 0 };

	*recorder = (struct recorder){ options, .signal_fd = -1, .claims = -1 };
	if (!user_init(&user, options->user, error) ||
	    !set_up_with_privilege(recorder, &user, error) ||
	    !service_check_store(recorder->service, options->directory, error))
		return false;
	recorder->drain = (struct drain){
		.sampling = recorder->sampling,
		.builds = service_builds(recorder->service),
		.waiting = array_create(struct waiting_slot),
		.last_unix_ns = unix_now_ns(),
	};
	if (!targets_start(recorder->targets, error) ||
	    !sampling_start(recorder->sampling, recorder->targets->membership, error))
		return false;
	if (options->until_enough)
		recorder->goal =
			goal_create(recorder->service, recorder->sampling, recorder->targets);
	return true;
}

void recorder_deinit(struct recorder *recorder)
{
	g_clear_pointer(&recorder->drain.waiting, g_array_unref);
	service_destroy(recorder->service);
	goal_destroy(recorder->goal);
	targets_destroy(recorder->targets);
	sampling_destroy(recorder->sampling);
	broker_destroy(recorder->broker);
	fd_close(&recorder->signal_fd);
	fd_close(&recorder->claims);
}
