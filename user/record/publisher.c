#include "record/publisher.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/recorder.h"
#include "record/status.h"

/* What each step of the last refresh asks the service manager for. */
#define STOP_EXTENSION_US 30000000

struct publisher {
	struct recorder *recorder;
	struct notifier notifier;
	bool status_is_failing;
	int save_error;
};

int publisher_create(struct recorder *recorder, struct publisher **publisher)
{
	*publisher = g_new0(struct publisher, 1);
	(*publisher)->recorder = recorder;
	(*publisher)->notifier = recorder->options->service.notifier;
	return 0;
}

void publisher_destroy(struct publisher *publisher)
{
	g_free(publisher);
}

static struct status current_status(struct recorder *recorder)
{
	recorder_update_daemon_time(recorder);
	return (struct status){
		.sampler = recorder->sampler,
		.ledger = recorder->ledger,
		.totals = &recorder->totals,
		.directory = recorder->directory,
		.period = recorder->rate.period,
		.on_cgroup = recorder->coverage.cgroup,
		.elapsed_ns = clock_ns(CLOCK_MONOTONIC) - recorder->start_ns,
	};
}

static void publish_status(struct publisher *publisher)
{
	struct status status = current_status(publisher->recorder);

	/* A full disk is reported once, not at every interval. */
	log_mute(publisher->status_is_failing || publisher->recorder->ledger->save_is_failing);
	publisher->status_is_failing = status_write(&status);
	log_mute(false);
	status_show_problems(&status);
	notifier_send(&publisher->notifier,
		      "STATUS=%s%" PRIu64 " samples in %u binaries, at %.2f%% overhead",
		      status.ledger->save_is_failing ? "Saving fails. " : "",
		      status.totals->samples, status.ledger->accounts->len,
		      totals_overhead_percent(status.totals));
}

void publisher_start(struct publisher *publisher)
{
	struct status status = current_status(publisher->recorder);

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
	watched[0] = (struct pollfd){ refresher_fd(publisher->recorder->refresher), POLLIN };
}

void publisher_react(struct publisher *publisher, const struct pollfd watched[PUBLISHER_FDS])
{
	if (watched[0].revents)
		step_refresher(publisher);
}

void publisher_tick(struct publisher *publisher)
{
	struct status status = current_status(publisher->recorder);

	notifier_feed_watchdog(&publisher->notifier);
	status_show_progress(&status);
	step_refresher(publisher);
}

void publisher_end_interval(struct publisher *publisher, bool on_request)
{
	ledger_save(publisher->recorder->ledger, false);
	refresher_start(publisher->recorder->refresher, false);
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
	       !recorder->options->pids->len;
}

void publisher_stop(struct publisher *publisher)
{
	notifier_send(&publisher->notifier, "%sSTATUS=Writing profiles",
		      command_goes_on(publisher->recorder) ? "" : "STOPPING=1\n");
	refresher_on_step(publisher->recorder->refresher, stay_alive_while_stopping, publisher);
	publisher->save_error = ledger_save(publisher->recorder->ledger, true);
	refresher_start(publisher->recorder->refresher, true);
}

int publisher_finish(struct publisher *publisher)
{
	struct status status = current_status(publisher->recorder);

	status.finished = true;
	if (command_goes_on(publisher->recorder))
		notifier_send(&publisher->notifier,
			      "WATCHDOG_USEC=0\nSTATUS=The recording is over");

	int error = publisher->save_error ?: status_write(&status) ?:
				refresher_check_written(publisher->recorder->refresher);

	status_show_summary(&status);
	return error;
}
