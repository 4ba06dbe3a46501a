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

struct publisher {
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

static struct status current_status(const struct publisher *publisher)
{
	struct recorder *recorder = publisher->recorder;

	recorder_update_daemon_time(recorder);
	return (struct status){
		.sampler = recorder->sampler,
		.ledger = recorder->ledger,
		.totals = &recorder->totals,
		.service = &recorder->options->service,
		.refresh = refresher_figures(recorder->refresher),
		.listen = publisher->server ? http_server_address(publisher->server) : NULL,
		.budget = budget(recorder->options),
		.start_unix_ns = publisher->start_unix_ns,
		.directory = recorder->directory,
		.pace = recorder->rate.pace,
		.elapsed_ns = clock_ns(CLOCK_MONOTONIC) - recorder->start_ns,
	};
}

static gboolean write_metrics(void *publisher, GString *body)
{
	struct status status = current_status(publisher);

	status_write_metrics(&status, body);
	return true;
}

/* The loop itself answers, so any answer shows that it is not stuck. */
static gboolean write_health(void *context, GString *body)
{
	const struct publisher *publisher = context;
	bool is_failing = publisher->recorder->ledger->save_is_failing;

	g_string_assign(body, is_failing ? "saving fails; counts wait in memory\n" : "ok\n");
	return !is_failing;
}

int publisher_create(struct recorder *recorder, struct publisher **result)
{
	static const struct http_page pages[] = {
		{ "/metrics", "text/plain; version=0.0.4; charset=utf-8", write_metrics },
		{ "/healthz", NULL, write_health },
		{ 0 },
	};
	const struct service_options *service = &recorder->options->service;
	g_autofree struct publisher *publisher = g_new0(struct publisher, 1);
	int error = service->listen.any.sa_family == AF_UNSPEC
			    ? 0
			    : http_server_create(&service->listen, pages, publisher,
						 &publisher->server);

	if (error)
		return error;
	publisher->recorder = recorder;
	publisher->notifier = service->notifier;
	publisher->copy_right = binary_copy_right();
	*result = g_steal_pointer(&publisher);
	return 0;
}

void publisher_destroy(struct publisher *publisher)
{
	if (publisher)
		http_server_destroy(publisher->server);
	g_free(publisher);
}

static void publish_status(struct publisher *publisher)
{
	struct status status = current_status(publisher);
	struct ledger *ledger = publisher->recorder->ledger;

	/* A full disk is reported once: not at every interval, nor for every file. */
	log_mute(ledger->failure_is_known || ledger->save_is_failing);
	ledger->failure_is_known = status_write(&status);
	log_mute(false);
	if (!ledger->failure_is_known && !ledger->save_is_failing)
		status_show_problems(&status);
	notifier_send(&publisher->notifier,
		      "STATUS=%s%" PRIu64 " samples in %u binaries, at %.2f%% overhead",
		      status.ledger->save_is_failing ? "Saving fails. " : "",
		      status.totals->samples, status.ledger->accounts->len,
		      totals_overhead_percent(status.totals));
}

void publisher_start(struct publisher *publisher)
{
	struct recorder *recorder = publisher->recorder;
	const struct service_options *service = &recorder->options->service;
	const struct refresh_policy policy = {
		.limits = { service->keep_ns, service->max_bytes },
		.copy_right = publisher->copy_right,
		.measures_store = publisher->server,
	};

	publisher->start_unix_ns = (int64_t)clock_ns(CLOCK_REALTIME);
	recorder->ledger->longest_part_ns = service->keep_ns / PARTS_PER_KEEP;
	ledger_join_directory(recorder->ledger);
	refresher_begin(recorder->refresher, &policy);

	struct status status = current_status(publisher);

	status_show_start(&status);
	publish_status(publisher);
	notifier_send(&publisher->notifier, "READY=1");
	notifier_feed_watchdog(&publisher->notifier);
}

static void step_refresher(struct publisher *publisher)
{
	struct refresher *refresher = publisher->recorder->refresher;

	if (refresher_fd(refresher) < 0)
		return;
	refresher_step(refresher);
	if (refresher_fd(refresher) < 0)
		publish_status(publisher);
}

void publisher_watch(const struct publisher *publisher, struct pollfd watched[PUBLISHER_FDS])
{
	watched[WATCH_REFRESHER] =
		(struct pollfd){ refresher_fd(publisher->recorder->refresher), POLLIN };
	watched[WATCH_SERVER] =
		(struct pollfd){ publisher->server ? http_server_fd(publisher->server) : -1,
				 POLLIN };
}

void publisher_react(struct publisher *publisher, const struct pollfd watched[PUBLISHER_FDS])
{
	if (watched[WATCH_REFRESHER].revents)
		step_refresher(publisher);
	if (watched[WATCH_SERVER].revents)
		http_server_step(publisher->server);
}

void publisher_tick(struct publisher *publisher)
{
	struct status status = current_status(publisher);

	notifier_feed_watchdog(&publisher->notifier);
	if (publisher->server)
		http_server_tick(publisher->server);
	status_show_progress(&status);
	step_refresher(publisher);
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

void publisher_end_interval(struct publisher *publisher, bool on_request)
{
	ledger_save(publisher->recorder->ledger, false);
	refresher_start(publisher->recorder->refresher,
			on_request ? REFRESH_ON_REQUEST : REFRESH_AT_INTERVAL,
			earned_by_children_ns(publisher->recorder));
	publish_status(publisher);
}

static void stay_alive_while_stopping(void *context)
{
	struct publisher *publisher = context;

	notifier_feed_watchdog(&publisher->notifier);
	notifier_send(&publisher->notifier, "EXTEND_TIMEOUT_USEC=%d", STOP_EXTENSION_US);
}

/* A launched command may outlast the recording, and the service then lasts as long as it does. */
static bool command_goes_on(const struct recorder *recorder)
{
	return recorder->launch && recorder->launch->exit_status < 0 &&
	       !record_attaches(recorder->options);
}

void publisher_stop(struct publisher *publisher)
{
	notifier_send(&publisher->notifier, "%sSTATUS=Writing profiles",
		      command_goes_on(publisher->recorder) ? "" : "STOPPING=1\n");
	/* Nothing polls it from here on, and a refusal is better than no answer. */
	g_clear_pointer(&publisher->server, http_server_destroy);
	refresher_on_step(publisher->recorder->refresher, stay_alive_while_stopping, publisher);
	publisher->save_error = ledger_save(publisher->recorder->ledger, true);
	refresher_start(publisher->recorder->refresher, REFRESH_AT_END, UINT64_MAX);
}

int publisher_finish(struct publisher *publisher)
{
	struct status status = current_status(publisher);

	status.finished = true;
	if (command_goes_on(publisher->recorder))
		notifier_send(&publisher->notifier,
			      "WATCHDOG_USEC=0\nSTATUS=The recording is over");

	int error = publisher->save_error ?: status_write(&status) ?:
				refresher_check_written(publisher->recorder->refresher);

	status_show_summary(&status);
	return error;
}
