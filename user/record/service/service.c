#include "record/service/service.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/service/default_limit.h"
#include "record/service/http_server.h"
#include "record/service/status.h"
#include "record/service/subject.h"
#include "store/statuses.h"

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
	const struct service_options *options;
	struct sampling *sampling;
	struct store *store;
	char *directory; /* its absolute path, once the service has started */
	struct build_table *builds;
	struct refresher *refresher;
	struct notifier notifier;
	struct http_server *server; /* NULL without --listen */
	enum copy_right copy_right;
	struct default_limit default_limit;
	uint64_t start_ns;
	int64_t start_unix_ns;
	GHashTable *shown; /* for struct status */
	bool status_is_failing;
	bool is_finished;
	const struct goal_state *goal; /* NULL without --until-enough */
	struct live_error live_error;
};

void service_count_cost(struct service *service)
{
	sampling_count_daemon_time(service->sampling,
				   refresher_figures(service->refresher).cpu_time_ns);
}

static struct status current_status(struct service *service)
{
	struct sampling *sampling = service->sampling;

	sampling->totals.lost[LOSS_NOT_SAVED] = service->builds->unsaved_entries;
	service_count_cost(service);
	return (struct status){
		.sampling = sampling,
		.sampler = sampling->sampler,
		.totals = &sampling->totals,
		.builds = service->builds,
		.service = service->options,
		.refresh = refresher_figures(service->refresher),
		.listen = service->server ? http_server_address(service->server) : NULL,
		.start_unix_ns = service->start_unix_ns,
		.directory = service->directory,
		.elapsed_ns = monotonic_ns() - service->start_ns,
		.goal = service->goal,
		.sampling_error = service->goal ? service->goal->error : service->live_error.share,
		.finished = service->is_finished,
		.shown = service->shown,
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
	bool is_failing = service->builds->save_is_failing;

	g_string_assign(body, is_failing ? "saving fails; counts wait in memory\n" : "ok\n");
	return !is_failing;
}

bool service_create(const struct service_options *options, struct sampling *sampling,
		    struct service **result, GError **error)
{
	static const struct http_page pages[] = {
		{ "/metrics", "text/plain; version=0.0.4; charset=utf-8", write_metrics },
		{ "/healthz", NULL, write_health },
		{ 0 },
	};
	g_autofree struct service *service = g_new(struct service, 1);

	*service = (struct service){ options, sampling, .notifier = options->notifier,
				     .copy_right = binary_copy_right(), .live_error.share = NAN };
	if (options->listen.any.sa_family != AF_UNSPEC &&
	    !http_server_create(&options->listen, pages, service, &service->server, error))
		return false;
	service->store = store_create(".", &log_listener);
	service->builds =
		build_table_create(service->store, sampling->sampler->cpu.name, options->labels);
	service->refresher = refresher_create(service->builds, options);
	service->shown = string_set_create();
	*result = g_steal_pointer(&service);
	return true;
}

void service_destroy(struct service *service)
{
	if (!service)
		return;
	http_server_destroy(service->server);
	refresher_destroy(service->refresher);
	build_table_destroy(service->builds);
	store_destroy(service->store);
	g_hash_table_unref(service->shown);
	g_free(service->directory);
	g_free(service);
}

bool service_check_store(const struct service *service, const char *shown, GError **error)
{
	return store_check_writable(service->store, shown, error) &&
	       statuses_check(service->store, shown, error);
}

struct build_table *service_builds(struct service *service)
{
	return service->builds;
}

const char *service_directory(const struct service *service)
{
	return service->directory;
}

/* A full disk is reported once: not at every interval, nor for every file. */
static bool writing_is_failing(const struct service *service)
{
	return service->status_is_failing || service->builds->save_is_failing;
}

static void publish_status(struct service *service)
{
	struct status status = current_status(service);
	g_autoptr(GError) error = NULL;

	if (!status_write(&status, &error) && !writing_is_failing(service))
		log_failure(error);
	service->status_is_failing = error;
	if (!writing_is_failing(service))
		status_show_problems(&status);
	notifier_send(&service->notifier,
		      "STATUS=%s%" PRIu64 " samples in %u binaries, at %.2f%% overhead",
		      status.builds->save_is_failing ? "Saving fails. " : "",
		      status.totals->samples, status.builds->all->len,
		      totals_overhead_percent(status.totals));
}

static bool has_default_limit(const struct service_options *options)
{
	return !options->keep_ns && !options->size_is_chosen;
}

static struct refresh_policy policy_for(const struct service *service, uint64_t max_bytes)
{
	return (struct refresh_policy){
		.limits = { service->options->keep_ns, max_bytes, service->builds->run_name },
		.copy_right = service->copy_right,
		.measures_store = service->server || has_default_limit(service->options),
	};
}

static void apply_default_limit(struct service *service)
{
	if (!has_default_limit(service->options) ||
	    !default_limit_update(&service->default_limit,
				  refresher_figures(service->refresher).store_bytes))
		return;

	const struct refresh_policy policy = policy_for(service, service->default_limit.max_bytes);

	limits_announce(service->store, &policy.limits);
	refresher_begin(service->refresher, &policy);
}

void service_start(struct service *service)
{
	const struct service_options *options = service->options;
	const struct refresh_policy policy = policy_for(service, options->max_bytes);

	service->directory = g_get_current_dir();
	service->start_ns = monotonic_ns();
	service->start_unix_ns = unix_now_ns();
	service->builds->longest_part_ns = options->keep_ns / PARTS_PER_KEEP;
	build_table_join_directory(service->builds);
	refresher_begin(service->refresher, &policy);

	struct status status = current_status(service);

	status_show_start(&status);
	publish_status(service);
	notifier_send(&service->notifier, "READY=1");
	notifier_feed_watchdog(&service->notifier);
}

static void step_refresher(struct service *service)
{
	struct refresher *refresher = service->refresher;

	if (refresher_fd(refresher) < 0)
		return;
	refresher_step(refresher);
	apply_default_limit(service);
	if (refresher_fd(refresher) < 0)
		publish_status(service);
}

void service_watch(const struct service *service, struct pollfd watched[SERVICE_FDS])
{
	watched[WATCH_REFRESHER] = (struct pollfd){ refresher_fd(service->refresher), POLLIN };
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

/* Some file systems give every directory a link count of 0. */
static bool directory_was_removed(void)
{
	char path[PATH_MAX];
	struct stat status;

	return !stat(".", &status) && !status.st_nlink && !getcwd(path, sizeof(path));
}

struct recorded_build *service_subject(const struct service *service)
{
	return subject_choose(service->builds, service->sampling->options->include->len);
}

bool service_tick(struct service *service, GError **error)
{
	if (!service->goal && log_shows_progress())
		live_error_update(&service->live_error, service_subject(service));

	struct status status = current_status(service);

	notifier_feed_watchdog(&service->notifier);
	if (service->server)
		http_server_tick(service->server);
	status_show_progress(&status);
	step_refresher(service);
	return !directory_was_removed() ||
	       fail_with(error, "%s was removed, so nothing can be saved. Start spgo-bpf again.",
			 service->directory);
}

bool service_release_files(struct service *service)
{
	return refresher_release_files(service->refresher);
}

static uint64_t earned_by_children_ns(const struct service *service)
{
	double share = CHILDREN_SHARE_OF_BUDGET * sampling_budget(service->sampling->options);
	uint64_t elapsed_ns = monotonic_ns() - service->start_ns;

	if (!share)
		return UINT64_MAX;
	return (uint64_t)(share * (double)service->sampling->totals.target_cpu_ns +
			  CHILDREN_SHARE_OF_A_CORE * (double)elapsed_ns);
}

static void save_counts(struct service *service)
{
	bool is_known = writing_is_failing(service);
	g_autoptr(GError) error = NULL;

	if (!build_table_save(service->builds, false, &error) && !is_known)
		log_failure(error);
}

void service_end_interval(struct service *service, bool on_request)
{
	save_counts(service);
	refresher_start(service->refresher, on_request ? REFRESH_ON_REQUEST : REFRESH_AT_INTERVAL,
			earned_by_children_ns(service));
	publish_status(service);
}

void service_show_goal(struct service *service, const struct goal_state *goal)
{
	service->goal = goal;
}

bool service_save(struct service *service)
{
	save_counts(service);
	publish_status(service);
	return !service->builds->save_is_failing;
}

bool service_is_refreshing(const struct service *service)
{
	return refresher_fd(service->refresher) >= 0;
}

void service_try_profile(struct service *service, struct recorded_build *build)
{
	if (!service_is_refreshing(service))
		refresher_start_one(service->refresher, build);
}

bool service_stop(struct service *service, bool command_goes_on, GError **error)
{
	notifier_send(&service->notifier, "%sSTATUS=Writing profiles",
		      command_goes_on ? "" : "STOPPING=1\n");
	/* Nothing polls it from here on, and a refusal is better than no answer. */
	g_clear_pointer(&service->server, http_server_destroy);

	bool saved = build_table_save(service->builds, true, error);

	refresher_start(service->refresher, REFRESH_AT_END, UINT64_MAX);
	return saved;
}

int service_continue_stopping(struct service *service)
{
	if (refresher_fd(service->refresher) < 0)
		return -1;
	notifier_feed_watchdog(&service->notifier);
	notifier_send(&service->notifier, "EXTEND_TIMEOUT_USEC=%d", STOP_EXTENSION_US);
	refresher_step(service->refresher);
	apply_default_limit(service);
	return refresher_fd(service->refresher);
}

static bool check_profiles(struct service *service, GError **error)
{
	ptr_array_for_each(const struct recorded_build, build, service->builds->all) {
		if (!build->profile.io_failed)
			continue;
		g_hash_table_add(service->shown, g_strdup(build->build_id));
		return fail_with(error,
				 "the counts of %s are saved, but its profile is not current. %s",
				 build->path, build->profile.problem ?: "");
	}
	return true;
}

bool service_finish(struct service *service, bool command_goes_on, GError **error)
{
	service->is_finished = true;

	struct status status = current_status(service);

	if (command_goes_on)
		notifier_send(&service->notifier, "WATCHDOG_USEC=0\nSTATUS=The recording is over");

	/* service_stop() has reported a failure to save, and the rest would only repeat it. */
	bool ok = service->builds->save_is_failing ||
		  (status_write(&status, error) && check_profiles(service, error));

	status_show_summary(&status);
	return ok;
}

void service_amend_status(struct service *service)
{
	publish_status(service);
}
