#include "record/publisher.h"

#include "base/clock.h"
#include "base/log.h"
#include "record/recorder.h"
#include "record/status.h"

struct publisher {
	struct recorder *recorder;
	bool status_is_failing;
	int save_error;
};

int publisher_create(struct recorder *recorder, struct publisher **publisher)
{
	*publisher = g_new0(struct publisher, 1);
	(*publisher)->recorder = recorder;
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
}

void publisher_start(struct publisher *publisher)
{
	struct status status = current_status(publisher->recorder);

	status_show_start(&status);
	publish_status(publisher);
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

	status_show_progress(&status);
	step_refresher(publisher);
}

void publisher_end_interval(struct publisher *publisher, bool on_request)
{
	ledger_save(publisher->recorder->ledger, false);
	refresher_start(publisher->recorder->refresher, false);
	publish_status(publisher);
}

void publisher_stop(struct publisher *publisher)
{
	publisher->save_error = ledger_save(publisher->recorder->ledger, true);
	refresher_start(publisher->recorder->refresher, true);
}

int publisher_finish(struct publisher *publisher)
{
	struct status status = current_status(publisher->recorder);

	status.finished = true;

	int error = publisher->save_error ?: status_write(&status) ?:
				refresher_check_written(publisher->recorder->refresher);

	status_show_summary(&status);
	return error;
}
