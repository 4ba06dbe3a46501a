#include "record/sample/trial.h"

#include <sys/ioctl.h>

#include "arch/known_loop.h"
#include "base/clock.h"
#include "bpf/target.h"
#include "record/sample/cost.h"
#include "record/sample/file_table.h"
#include "record/target/bpf_object.h"

/* A sound source passes in the first round. The others are for a rare event. */
#define ROUNDS 50
#define ROUND_NS NS_PER_MS
#define TIMER_PERIOD_NS 500009
#define COUNTER_PERIOD 100003
#define SYSTEM_CALLS_PER_ROUND 10000

struct outcome {
	bool wants_branch;
	bool has_sample;
	bool has_passed;
};

static void judge_slot(const struct table_slot *slot, uint32_t cpu, void *context)
{
	struct outcome *outcome = context;

	outcome->has_sample = true;
	outcome->has_passed |= slot->to >= PLACE_GENERATED &&
			       (!outcome->wants_branch || slot->from >= PLACE_GENERATED);
}

static void take_branches(const struct perf_event_attr *attr)
{
	if (!attr->exclude_user)
		known_loop_run(ROUND_NS);
	for (int i = 0; attr->exclude_user && i < SYSTEM_CALLS_PER_ROUND; i++)
		getppid();
}

static bool try_event(const struct sampler *sampler, const struct broker_event *event,
		      bool *is_silent, GError **error)
{
	struct outcome outcome = { .wants_branch = sampler->ops->source != SOURCE_IP };
	struct perf_event_attr attr =
		brief_event(event->attr, sampler->on_timer ? TIMER_PERIOD_NS : COUNTER_PERIOD);
	auto_fd int fd = perf_event_open(&attr, 0, -1);

	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_BPF, event->program_fd) < 0)
		return fail_as(error, FAILURE_UNSUPPORTED,
			       "its BPF program does not attach to the event %s (%s)",
			       sampler->event, g_strerror(fd < 0 ? -fd : errno));
	for (int round = 0; round < ROUNDS && !outcome.has_passed; round++) {
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		take_branches(&attr);
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
		table_consume_at_rest(sampler->table, judge_slot, &outcome);
	}
	*is_silent = !outcome.has_sample;
	return outcome.has_passed ||
	       fail_as(error, FAILURE_UNSUPPORTED,
		       *is_silent ? "the event %s opens but never fires, as when a hypervisor "
				    "forbids it or other tools hold every counter"
				  : "the event %s fires, but its samples hold no branches",
		       sampler->event);
}

static bool try_each_event(const struct sampler *sampler, bool *is_silent, GError **error)
{
	for (size_t i = 0; i < sampler_sampling_events(sampler); i++) {
		auto_visit struct visit visit = { 0 };

		if (sampler_visit_event(sampler, i, &visit) &&
		    !try_event(sampler, &sampler->events[i], is_silent, error))
			return false;
	}
	return true;
}

bool trial_run(const struct sampler *sampler, bool *is_silent, GError **error)
{
	const struct bpf_map *map = bpf_object__find_map_by_name(sampler->object, "target_state");
	struct target_state *state = object_map_array(map);

	if (!state)
		return fail_with(error, "cannot map a BPF array: %m. Check our limit of memory.");
	state->is_on_trial = true;

	bool has_passed = try_each_event(sampler, is_silent, error);

	state->is_on_trial = false;
	object_unmap_array(map, state);
	file_table_clear(sampler->object);
	if (sampler->ops->forget_samples)
		sampler->ops->forget_samples(sampler);
	return has_passed;
}
