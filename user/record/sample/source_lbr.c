/* The source that reads the processor's own record of its last branches. */
#include "base/clock.h"
#include "record/sample/sampler.h"

/* After the types that it names. */
#include "bpf/lbr.skel.h"

#define MAX_LBR_DEPTH 32

static bool describe_events(const struct attempt *attempt, GError **error)
{
	struct sampler *sampler = attempt->sampler;
	struct pmus pmus;

	if (!source_find_pmus(&pmus, error))
		return false;
	sampler->depth = MIN(pmus_depth(&pmus), MAX_LBR_DEPTH);
	if (!sampler->depth)
		return fail_as(error, FAILURE_UNSUPPORTED,
			       "this machine's PMU keeps no branch records");
	if (!source_describe_counters(attempt, &pmus, error))
		return false;
	for (size_t i = 0; i < sampler->event_count; i++) {
		struct perf_event_attr *attr = &sampler->events[i].attr;

		attr->sample_type = PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	}
	return true;
}

static int load(const struct attempt *attempt)
{
	struct lbr_bpf *bpf = attempt->sampler->state = lbr_bpf__open();

	if (!bpf)
		return -errno;
	attempt->sampler->program_ns = 10 * NS_PER_US;
	return source_load(attempt, bpf->skeleton, &bpf->rodata->config,
			   &bpf->rodata->target_config);
}

static void destroy(void *bpf)
{
	lbr_bpf__destroy(bpf);
}

static uint64_t count_branches(const struct sampler *sampler, const struct totals *totals)
{
	return totals->entries;
}

const struct source_ops source_lbr = { SOURCE_LBR, false,   describe_events,
				       load,	   destroy, .count_branches = count_branches };
