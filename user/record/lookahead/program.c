#include "record/lookahead/program.h"

#include "bpf/a64_traits.h"
#include "bpf/table.h"
#include "bpf/target.h"

#include "base/clock.h"
#include "bpf/lookahead.skel.h"
#include "record/lookahead/processor.h"
#include "record/target/bpf_object.h"

int lookahead_create(const struct walk_limits *limits, uint32_t cpus, struct lookahead **result)
{
	g_assert(limits->depth && limits->depth <= WALK_MAX_BRANCHES);

	auto_ptr(lookahead) lookahead = g_new0(struct lookahead, 1);

	lookahead->cpus = cpus;
	lookahead->bpf = lookahead_bpf__open();
	if (!lookahead->bpf)
		return -errno;
	lookahead->bpf->rodata->limits = *limits;
	lookahead->skeleton = lookahead->bpf->skeleton;
	lookahead->table_config = &lookahead->bpf->rodata->config;
	lookahead->target_config = &lookahead->bpf->rodata->target_config;
	bpf_map__set_max_entries(lookahead->bpf->maps.statistics, cpus);
	bpf_map__set_max_entries(lookahead->bpf->maps.machines, cpus);
	*result = g_steal_pointer(&lookahead);
	return 0;
}

int lookahead_connect(struct lookahead *lookahead)
{
	lookahead->statistics = object_map_array(lookahead->bpf->maps.statistics);
	if (!lookahead->statistics)
		return -errno;
	lookahead_follow_clock(lookahead);
	return processor_describe(lookahead->bpf);
}

void lookahead_destroy(struct lookahead *lookahead)
{
	if (!lookahead)
		return;
	if (lookahead->bpf)
		object_unmap_array(lookahead->bpf->maps.statistics, lookahead->statistics);
	lookahead_bpf__destroy(lookahead->bpf);
	g_free(lookahead);
}

void lookahead_follow_clock(struct lookahead *lookahead)
{
	int64_t realtime_ns = unix_now_ns();
	int64_t ahead_ns = (int64_t)clock_ns(CLOCK_TAI) - realtime_ns;

	/* The difference is whole seconds; the rest is the time between our two readings. */
	lookahead->bpf->bss->leap_ns = ahead_ns - ahead_ns % (int64_t)NS_PER_SECOND;
}

struct walk_statistics lookahead_statistics(const struct lookahead *lookahead)
{
	struct walk_statistics sum = { 0 };

	for (uint32_t cpu = 0; cpu < lookahead->cpus; cpu++) {
		const volatile struct walk_statistics *part = &lookahead->statistics[cpu];

		for (size_t end = 0; end < WALK_ENDS; end++)
			sum.ends[end] += part->ends[end];
		for (size_t bucket = 0; bucket < WALK_TIME_BUCKETS; bucket++)
			sum.times[bucket] += part->times[bucket];
		sum.branches += part->branches;
		sum.busy_ns += part->busy_ns;
	}
	return sum;
}
