#include "record/coverage.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/sysfs.h"
#include "process/procfs.h"
#include "record/recorder.h"

/* Where threads never stop coming, no attempt succeeds, and each one costs the targets. */
#define MOST_ATTEMPTS_TO_SETTLE 2
/* Outsiders must not use up the image ids. */
#define MOST_OUTSIDER_IMAGES (IMAGE_CAPACITY / 4)
#define MANY_EXITS 50
/* Events are added one process at a time until this many, and then make way for a new set. */
#define MOST_ABSORBED_EVENTS 64

const char *coverage_choose(struct recorder *recorder)
{
	const struct targets *targets = &recorder->targets;
	struct coverage *coverage = &recorder->coverage;
	g_autoptr(GArray) pids = g_array_copy(targets->pids);

	if (!record_attaches(recorder->options))
		g_array_append_val(pids, recorder->launch->pid);
	if (targets_are_cgroup(targets))
		coverage->cgroup = cgroup_create(targets->whole_machine);
	else if (pids->len)
		coverage->cgroup = cgroup_around(pids);
	coverage_cpus_have_changed(coverage);
	if (targets->cgroup)
		return targets->cgroup->pattern;
	return coverage->cgroup ? coverage->cgroup->directory : NULL;
}

/* A CPU that goes offline loses its events for good. Each return gives it a new sysfs directory. */
bool coverage_cpus_have_changed(struct coverage *coverage)
{
	uint64_t before = coverage->cpus_signature;
	g_autofree char *online =
		coverage->cgroup ? sysfs_text("/sys/devices/system/cpu/online") : NULL;
	g_autoptr(GArray) cpus = online ? sysfs_parse_list(online) : NULL;

	if (!cpus)
		return false;
	coverage->cpus_signature = 0;
	array_for_each(const int, cpu, cpus) {
		g_autofree char *path =
			g_strdup_printf("/sys/devices/system/cpu/cpu%d/topology", *cpu);
		struct stat status;

		coverage->cpus_signature += stat(path, &status) < 0 ? 1 : status.st_ino;
	}
	return coverage->cpus_signature != before;
}

static struct scope_events sampling_events(const struct recorder *recorder, uint64_t period)
{
	return (struct scope_events){ recorder->broker, 0, recorder->sampler->event_count, period };
}

static int open_on_target_cgroup(struct recorder *recorder, const struct scope_events *events,
				 struct scope **result)
{
	const struct cgroup *cgroup = recorder->coverage.cgroup;
	auto_destroy(scope) struct scope *scope = scope_create_empty();
	int error = cgroup->directory ? scope_add_cgroup(scope, events, cgroup->directory) : 0;

	if (error && !cgroup_was_removed(cgroup))
		return error;
	*result = g_steal_pointer(&scope);
	return 0;
}

static int open_on_threads(struct recorder *recorder, const struct scope_events *events,
			   struct scope **scope)
{
	if (!record_attaches(recorder->options) && recorder->launch->gate >= 0)
		return scope_create_before_exec(events, recorder->launch->pid, scope);

	/* The tracker also knows the orphans, which descend from no target any more. */
	sideband_read(recorder->sideband);

	g_autoptr(GArray) pids = tracker_live_pids(recorder->tracker);

	return scope_create(events, pids, scope);
}

int coverage_open_scope(struct recorder *recorder, uint64_t period, struct scope **result)
{
	size_t count = recorder->sampler->event_count;
	struct scope_events samplers = sampling_events(recorder, period);
	struct scope_events clock = { recorder->broker, count + SIDEBAND_EVENTS, 1, 0 };

	if (targets_are_cgroup(&recorder->targets))
		return open_on_target_cgroup(recorder, &samplers, result);
	if (recorder->coverage.cgroup) {
		auto_destroy(scope) struct scope *scope = NULL;
		int error = open_on_threads(recorder, &clock, &scope);

		if (error)
			return error;
		if (!scope_add_cgroup(scope, &samplers, recorder->coverage.cgroup->directory)) {
			*result = g_steal_pointer(&scope);
			recorder->drain.has_outsiders = true;
			return 0;
		}
		g_clear_pointer(&recorder->coverage.cgroup, cgroup_destroy);
	}
	return open_on_threads(recorder, &samplers, result);
}

bool coverage_extend(struct recorder *recorder, const GArray *pids)
{
	struct scope_events samplers = sampling_events(recorder, recorder->rate.period);
	struct scope *scope = recorder->scope;
	auto_destroy(scope) struct scope *more = NULL;

	recorder->coverage.attempts_to_settle = 0;
	/* Nothing tells which of the events belong to threads that have ended. */
	if (scope->absorbed > MAX(MOST_ABSORBED_EVENTS, scope->events->len / 2) ||
	    scope_create(&samplers, pids, &more))
		return false;
	scope_enable(more, true);
	scope_absorb(scope, more);
	return true;
}

/* How far `total` has grown past `*taken`, which then catches up. */
static uint64_t take_growth(uint64_t total, uint64_t *taken)
{
	uint64_t growth = total - MIN(total, *taken);

	*taken += growth;
	return growth;
}

uint64_t coverage_take_cpu_time_ns(struct recorder *recorder)
{
	struct coverage *coverage = &recorder->coverage;
	/* An event on a whole CPU also runs while that is idle. */
	uint64_t time_ns = recorder->targets.whole_machine
				   ? take_growth(procfs_busy_time_ns(), &coverage->machine_busy_ns)
				   : take_growth(scope_cpu_time_ns(recorder->scope),
						 &recorder->scope->reported_ns);

	recorder_update_daemon_time(recorder);

	uint64_t own_ns = take_growth(recorder->totals.daemon_ns, &coverage->daemon_ns);

	return time_ns - (coverage->holds_us ? MIN(time_ns, own_ns) : 0);
}

bool coverage_wants_new_scope(struct recorder *recorder)
{
	struct coverage *coverage = &recorder->coverage;
	const struct scope *scope = recorder->scope;

	if (targets_are_cgroup(&recorder->targets))
		return false;
	if (coverage->cgroup) {
		g_autoptr(GArray) pids = tracker_live_pids(recorder->tracker);

		if (!cgroup_holds(coverage->cgroup, pids) ||
		    recorder->drain.outsider_images > MOST_OUTSIDER_IMAGES)
			g_clear_pointer(&coverage->cgroup, cgroup_destroy);
	}
	if (scope_is_on_cgroup(scope) && !coverage->cgroup)
		return true;
	if (scope->settled || coverage->attempts_to_settle == MOST_ATTEMPTS_TO_SETTLE)
		return false;
	coverage->attempts_to_settle++;
	return true;
}

void coverage_check_short_threads(struct recorder *recorder)
{
	struct coverage *coverage = &recorder->coverage;
	uint64_t exits = tracker_thread_exits(recorder->tracker) - coverage->exits_before;
	uint64_t samples = recorder->totals.samples - coverage->samples_before;

	if (coverage->cgroup) {
		coverage->exits_before += exits;
		coverage->samples_before += samples;
		return;
	}
	/* A thread ends half a period after its last sample, on average. */
	if (coverage->warned_of_short_threads || exits < MANY_EXITS || exits / 2 <= samples / 10)
		return;
	log_warning("%" PRIu64 " threads or processes ended within %" PRIu64 " samples, so short "
		    "ones weigh too little in the profile. Give the target a cgroup of its own, as "
		    "`systemd-run --scope` does, or use a higher -F.",
		    exits, samples);
	coverage->warned_of_short_threads = true;
}
