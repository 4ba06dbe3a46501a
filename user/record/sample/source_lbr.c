/* The source that reads the processor's own record of its last branches. */
#include "arch/errata.h"
#include "base/clock.h"
#include "record/sample/kernel_code.h"
#include "record/sample/sampler.h"

/* After the types that it names. */
#include "bpf/kernel_lbr.skel.h"
#include "bpf/lbr.skel.h"

#define MAX_LBR_DEPTH 32
#define GUESSED_PROGRAM_NS (10 * NS_PER_US)

static bool describe_events(const struct attempt *attempt, GError **error)
{
	struct sampler *sampler = attempt->sampler;

	if (!source_find_pmus(attempt, error))
		return false;
	sampler->depth = MIN(pmus_depth(&sampler->pmus), MAX_LBR_DEPTH);
	if (!sampler->depth)
		return fail_as(error, FAILURE_UNSUPPORTED,
			       "this machine's PMU keeps no branch records");
	if (!source_describe_counters(attempt, error))
		return false;
	for (size_t i = 0; i < sampler->event_count; i++) {
		struct perf_event_attr *attr = &sampler->events[i].attr;

		attr->sample_type = PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
		/* Or newer kernels cut the stack to kernel.perf_event_max_stack. */
		attr->sample_max_stack = MAX_LBR_DEPTH;
	}
	sampler->depth -= cpu_doubles_newest_branch(&sampler->cpu);
	return true;
}

static int load(const struct attempt *attempt)
{
	struct lbr_bpf *bpf = attempt->sampler->state = lbr_bpf__open();

	if (!bpf)
		return -errno;
	bpf->rodata->skips_newest_entry = cpu_doubles_newest_branch(&attempt->sampler->cpu);
	attempt->sampler->program_ns = GUESSED_PROGRAM_NS;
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

static void tell_of_untaken_branches(const struct sampler *sampler, const struct listener *listener)
{
	if (g_str_equal(sampler->event, ALL_BRANCHES))
		tell_info(listener, "the ticks come from the counter of all branches, so code with "
				    "many untaken ones weighs more than its due.");
}

const struct source_ops source_lbr = {
	SOURCE_LBR,
	false,
	describe_events,
	load,
	destroy,
	.count_branches = count_branches,
	.remark_at_start = tell_of_untaken_branches,
};

static bool describe_kernel_events(const struct attempt *attempt, GError **error)
{
	if (!describe_events(attempt, error))
		return false;
	for (size_t i = 0; i < attempt->sampler->event_count; i++) {
		struct perf_event_attr *attr = &attempt->sampler->events[i].attr;

		attr->exclude_kernel = false;
		attr->exclude_user = true;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_KERNEL;
	}
	return kernel_code_check_visible(error);
}

static int attach_if_loaded(const struct bpf_program *program, struct bpf_link **link)
{
	if (!bpf_program__autoload(program))
		return 0;
	*link = bpf_program__attach(program);
	return *link ? 0 : -errno;
}

/* Modules are followed before they are listed, so that none is missed in between. */
static int load_for_kernel(const struct attempt *attempt)
{
	struct kernel_lbr_bpf *bpf = attempt->sampler->state = kernel_lbr_bpf__open();

	if (!bpf)
		return -errno;
	bpf->rodata->skips_newest_entry = cpu_doubles_newest_branch(&attempt->sampler->cpu);
	attempt->sampler->program_ns = GUESSED_PROGRAM_NS;
	kernel_code_prepare(bpf->obj);

	int error = source_load(attempt, bpf->skeleton, &bpf->rodata->config,
				&bpf->rodata->target_config);

	error = error ?: attach_if_loaded(bpf->progs.on_module_free, &bpf->links.on_module_free);
	error = error ?: attach_if_loaded(bpf->progs.on_module_load, &bpf->links.on_module_load);
	return error ?: kernel_code_announce(bpf->obj);
}

static void destroy_for_kernel(void *bpf)
{
	kernel_lbr_bpf__destroy(bpf);
}

const struct source_ops source_lbr_of_kernel = {
	.source = SOURCE_LBR,
	.counts_kernel = true,
	.describe_events = describe_kernel_events,
	.load = load_for_kernel,
	.destroy_state = destroy_for_kernel,
	.count_branches = count_branches,
	.remark_at_start = tell_of_untaken_branches,
};
