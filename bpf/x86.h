/* The interrupted registers on x86-64. */
#pragma once

#include "kernel.h"

static __always_inline __u64 interrupted_address(const struct bpf_perf_event_data *context)
{
	return context->regs.rip;
}
