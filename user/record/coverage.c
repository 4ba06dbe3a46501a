#include "record/coverage.h"

#include <inttypes.h>

#include "base/log.h"
#include "record/recorder.h"

/* Where threads never stop coming, no attempt succeeds, and each one costs the targets. */
#define MOST_ATTEMPTS_TO_SETTLE 2
/* Outsiders must not use up the image ids. */
#define MOST_OUTSIDER_IMAGES (IMAGE_CAPACITY / 4)
#define MANY_EXITS 50

void coverage_choose(struct recorder *recorder)
{
	g_autoptr(GArray) pids = g_array_copy(recorder->targets.pids);

	if (!pids->len)
		g_array_append_val(pids, recorder->launch->pid);
	recorder->coverage.cgroup = cgroup_around(pids);
}

static int open_on_threads(struct recorder *recorder, const struct scope_events *events,
			   struct scope **scope)
{
	if (!recorder->targets.pids->len && recorder->launch->gate >= 0)
		return scope_create_before_exec(events, recorder->launch->pid, scope);

	/* The tracker also knows the orphans, which descend from no target any more. */
	sideband_read(recorder->sideband);

	g_autoptr(GArray) pids = tracker_live_pids(recorder->tracker);

	return scope_create(events, pids, scope);
}

int coverage_open_scope(struct recorder *recorder, uint64_t period, struct scope **result)
{
	size_t count = recorder->sampler->event_count;
	struct scope_events samplers = { recorder->broker, 0, count, period };
	struct scope_events clock = { recorder->broker, count + SIDEBAND_EVENTS, 1, 0 };

	if (recorder->coverage.cgroup) {
		auto_destroy(scope) struct scope *scope = NULL;
		int error = open_on_threads(recorder, &clock, &scope);

		if (error)
			return error;
		if (!scope_add_cgroup(scope, &samplers)) {
			*result = g_steal_pointer(&scope);
			recorder->drain.has_outsiders = true;
			return 0;
		}
		g_clear_pointer(&recorder->coverage.cgroup, cgroup_destroy);
	}
	return open_on_threads(recorder, &samplers, result);
}

bool coverage_wants_new_scope(struct recorder *recorder)
{
	struct coverage *coverage = &recorder->coverage;
	const struct scope *scope = recorder->scope;

	if (coverage->cgroup) {
		g_autoptr(GArray) pids = tracker_live_pids(recorder->tracker);

		if (!cgroup_holds(coverage->cgroup, pids) ||
		    recorder->drain.outsider_images > MOST_OUTSIDER_IMAGES)
			g_clear_pointer(&coverage->cgroup, cgroup_destroy);
	}
	if (scope_is_on_cgroup(scope) && (!coverage->cgroup || scope_cpus_have_changed(scope)))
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

	if (scope_is_on_cgroup(recorder->scope)) {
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
