/* What the sources share at a tick of its event, be it a target's or an outsider's. */
#pragma once

#include "places.h"
#include "sample.h"

struct hw_perf_event {
	__u64 interrupts; /* since the kernel's last tick */
} CO_RE;

struct perf_event {
	struct hw_perf_event hw;
} CO_RE;

/* What a program's context really points to. */
struct bpf_perf_event_data_kern {
	struct perf_event *event;
} CO_RE;

/* From include/linux/perf_event.h: the event stands still until the kernel's next tick. */
#define MAX_INTERRUPTS (~0ULL)

/* The recorder hears of each so many, and answers with a longer period. */
#define THROTTLED_PER_REQUEST (8ULL * PARTS_OF_A_SAMPLE)

/*
 * The samples that would have come in the rest of the kernel's tick, at the pace of those that came
 * in it. Where samples lie a tick apart or more, the event is taken to miss half a tick.
 */
INLINE __u64 withheld_parts(const struct target_tally *tally, __u64 now_ns)
{
	__u64 samples_in_tick = tally->interrupts + 1;
	__u64 gap_ns = tally->interrupts ? (now_ns - tally->first_tick_ns) / tally->interrupts
					 : now_ns - tally->last_tick_ns;
	__u64 due = (__u64)target_config.tick_ns * PARTS_OF_A_SAMPLE / (gap_ns | 1);
	__u64 taken = samples_in_tick * PARTS_OF_A_SAMPLE;

	if (due > taken + PARTS_OF_A_SAMPLE / 2)
		return due - taken;
	return (due < PARTS_OF_A_SAMPLE ? due : PARTS_OF_A_SAMPLE) / 2;
}

/* The kernel would report throttling only to a ring buffer, which our events do without. */
static __noinline int tally_tick(const struct bpf_perf_event_data_kern *context, __u32 pid)
{
	struct target_tally *tally = only_entry(&target_tallies);

	if (!tally)
		return 0;

	__u64 interrupts = BPF_CORE_READ(context, event, hw.interrupts);
	__u64 now_ns = bpf_ktime_get_ns(), before = tally->throttled;

	if (interrupts == MAX_INTERRUPTS) {
		__u64 parts = withheld_parts(tally, now_ns);

		if (pid)
			tally->throttled += parts;
		else
			tally->outsider_throttled += parts;
		if (tally->throttled / THROTTLED_PER_REQUEST != before / THROTTLED_PER_REQUEST)
			request_drain();
		interrupts = 0;
	}
	if (interrupts == 1)
		tally->first_tick_ns = now_ns;
	tally->interrupts = interrupts;
	tally->last_tick_ns = now_ns;
	tally->outsider_ticks += !pid;
	return 0;
}

/* The pid of the interrupted process if that is a target, and otherwise 0. */
INLINE __u32 sampled_target(const struct bpf_perf_event_data *context)
{
	__u32 pid = current_target();

	tally_tick((const void *)context, pid);
	return pid;
}

/* For a sample of one address. */
INLINE __u64 interrupted_place(const struct bpf_perf_event_data *context, __u32 pid, __u64 now_ns)
{
	if (!interrupted_user_mode(context))
		return kernel_place();
	places_begin(pid, now_ns, true);
	return place_of(only_entry(&resolvers), interrupted_address(context));
}
