/* The source that counts where a timer finds the program, and sees no branches. */
#include "base/clock.h"
#include "record/sample/sampler.h"

/* After the types that it names. */
#include "bpf/ip.skel.h"

static int load(const struct attempt *attempt)
{
	struct ip_bpf *bpf = attempt->sampler->state = ip_bpf__open();

	if (!bpf)
		return -errno;
	attempt->sampler->program_ns = 5 * NS_PER_US;
	return source_load(attempt, bpf->skeleton, &bpf->rodata->config,
			   &bpf->rodata->target_config);
}

static void destroy(void *bpf)
{
	ip_bpf__destroy(bpf);
}

const struct source_ops source_ip = { SOURCE_IP, true, source_describe_timer, load, destroy };
