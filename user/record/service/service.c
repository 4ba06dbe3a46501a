#include "record/service/service.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/recorder.h"
#include "record/service/http_server.h"
#include "record/service/status.h"

/* What each step of the last refresh asks the service manager for. */
#define STOP_EXTENSION_US 30000000

/* What the children may use: this much of the overhead budget, and of a core even when idle. */
#define CHILDREN_SHARE_OF_BUDGET 0.25
#define CHILDREN_SHARE_OF_A_CORE 0.0001

/* With --keep, a part lasts at most this fraction of it, since only whole parts are removed. */
#define PARTS_PER_KEEP 8

enum {
	WATCH_REFRESHER,
	WATCH_SERVER
};

struct service {
	struct recorder *recorder;
	struct notifier notifier;
	struct http_server *server; /* NULL without --listen */
	enum copy_right copy_right;
	int64_t start_unix_ns;
	int save_error;
};

/* 0 at a fixed rate, where --max-overhead is ignored. */
static double budget(const struct record_options *options)
{
	return options->period || options->frequency_hz ? 0 : options->max_overhead;
}

static struct status current_status(const struct service *service)
{
	struct recorder *recorder = service->recorder;

	recorder_update_daemon_time(recorder);
	return (struct status){
		.sampler = recorder->sampler,
		.builds = recorder->builds,
		.totals = &recorder->totals,
		.service = &recorder->options->service,
		.refresh = refresher_figures(recorder->refresher),
		.listen = service->server ? http_server_address(service->server) : NULL,
		.budget = budget(recorder->options),
		.start_unix_ns = service->start_unix_ns,
		.directory = recorder->directory,
		.pace = recorder->rate.pace,
		.elapsed_ns = clock_ns(CLOCK_MONOTONIC) - recorder->start_ns,
	};
}

static gboolean write_metrics(void *service, GString *body)
{
	struct status status = current_status(service);

	status_write_metrics(&status, body);
	return true;
}

/* The loop itself answers, so any answer shows that it is not stuck. */
static gboolean write_health(void *context, GString *body)
{
	const struct service *service = context;
	bool is_failing = service->recorder->builds->save_is_failing;

	g_string_assign(body, is_failing ? "saving fails; counts wait in memory\n" : "ok\n");
	return !is_failing;
}

int service_create(struct recorder *recorder, struct service **result)
{
	static const struct http_page pages[] = {
		{ "/metrics", "text/plain; version=0.0.4; charset=utf-8", write_metrics },
		{ "/healthz", NULL, write_health },
		{ 0 },
	};
	const struct service_options *options = &recorder->options->service;
	g_autofree struct service *service = g_new0(struct service, 1);
	int error =
		options->listen.any.sa_family == AF_UNSPEC
			? 0
			: http_server_create(&options->listen, pages, service, &service->server);

	if (error)
		return error;
	service->recorder = recorder;
	service->notifier = options->notifier;
	service->copy_right = binary_copy_right();
	*result = g_steal_pointer(&service);
	return 0;
}

void service_destroy(struct service *service)
{
	if (service)
		http_server_destroy(service->server);
	g_free(service);
}

static void publish_status(struct service *service)
{
	struct status status = current_status(service);
	struct build_table *builds = service->recorder->builds;

	/* A full disk is reported once: not at every interval, nor for every file. */
	log_mute(builds->failure_is_known || builds->save_is_failing);
	builds->failure_is_known = status_write(&status);
	log_mute(false);
	if (!builds->failure_is_known && !builds->save_is_failing)
		status_show_problems(&status);
	notifier_send(&service->notifier,
		      "STATUS=%s%" PRIu64 " samples in %u binaries, at %.2f%% overhead",
		      status.builds->save_is_failing ? "Saving fails. " : "",
		      status.totals->samples, status.builds->all->len,
		      totals_overhead_percent(status.totals));
}

void service_start(struct service *service)
{
	struct recorder *recorder = service->recorder;
	const struct service_options *options = &recorder->options->service;
	const struct refresh_policy policy = {
		.limits = { options->keep_ns, options->max_bytes },
		.copy_right = service->copy_right,
		.measures_store = service->server,
	};

	service->start_unix_ns = (int64_t)clock_ns(CLOCK_REALTIME);
	recorder->builds->longest_part_ns = options->keep_ns / PARTS_PER_KEEP;
	build_table_join_directory(recorder->builds);
	refresher_begin(recorder->refresher, &policy);

	struct status status = current_status(service);

	status_show_start(&status);
	publish_status(service);
	notifier_send(&service->notifier, "READY=1");
	notifier_feed_watchdog(&service->notifier);
}

static void step_refresher(struct service *service)
{
	struct refresher *refresher = service->recorder->refresher;

	if (refresher_fd(refresher) < 0)
		return;
	refresher_step(refresher);
	if (refresher_fd(refresher) < 0)
		publish_status(service);
}

void service_watch(const struct service *service, struct pollfd watched[SERVICE_FDS])
{
	watched[WATCH_REFRESHER] =
		(struct pollfd){ refresher_fd(service->recorder->refresher), POLLIN };
	watched[WATCH_SERVER] =
		(struct pollfd){ service->server ? http_server_fd(service->server) : -1, POLLIN };
}

void service_react(struct service *service, const struct pollfd watched[SERVICE_FDS])
{
	if (watched[WATCH_REFRESHER].revents)
		step_refresher(service);
	if (watched[WATCH_SERVER].revents)
		http_server_step(service->server);
}

void service_tick(struct service *service)
{
	struct status status = current_status(service);

	notifier_feed_watchdog(&service->notifier);
	if (service->server)
		http_server_tick(service->server);
	status_show_progress(&status);
	step_refresher(service);
}

static uint64_t earned_by_children_ns(const struct recorder *recorder)
{
	double share = CHILDREN_SHARE_OF_BUDGET * budget(recorder->options);
	uint64_t elapsed_ns = clock_ns(CLOCK_MONOTONIC) - recorder->start_ns;

	if (!share)
		return UINT64_MAX;
	return (uint64_t)(share * (double)recorder->totals.target_cpu_ns +
			  CHILDREN_SHARE_OF_A_CORE * (double)elapsed_ns);
}

void service_end_interval(struct service *service, bool on_request)
{
	build_table_save(service->recorder->builds, false);
	refresher_start(service->recorder->refresher,
			on_request ? REFRESH_ON_REQUEST : REFRESH_AT_INTERVAL,
			earned_by_children_ns(service->recorder));
	publish_status(service);
}

static void stay_alive_while_stopping(void *context)
{
	struct service *service = context;

	notifier_feed_watchdog(&service->notifier);
	notifier_send(&service->notifier, "EXTEND_TIMEOUT_USEC=%d", STOP_EXTENSION_US);
}

/* A launched command may outlast the recording, and the service then lasts as long as it does. */
static bool command_goes_on(const struct recorder *recorder)
{
	return recorder->launch && recorder->launch->exit_status < 0 &&
	       !record_attaches(recorder->options);
}

void service_stop(struct service *service)
{
	notifier_send(&service->notifier, "%sSTATUS=Writing profiles",
		      command_goes_on(service->recorder) ? "" : "STOPPING=1\n");
	/* Nothing polls it from here on, and a refusal is better than no answer. */
	g_clear_pointer(&service->server, http_server_destroy);
	refresher_on_step(service->recorder->refresher, stay_alive_while_stopping, service);
	service->save_error = build_table_save(service->recorder->builds, true);
	refresher_start(service->recorder->refresher, REFRESH_AT_END, UINT64_MAX);
}

int service_finish(struct service *service)
{
	struct status status = current_status(service);

	status.finished = true;
	if (command_goes_on(service->recorder))
		notifier_send(&service->notifier, "WATCHDOG_USEC=0\nSTATUS=The recording is over");

	int error = service->save_error ?: status_write(&status) ?:
				refresher_check_written(service->recorder->refresher);

	status_show_summary(&status);
	return error;
}
