/* The `lbr` source, for the kernel's code. */
#include "kernel_code.h"
#include "lbr.h"

INLINE void stack_places_begin(const struct bpf_perf_event_data *context, __u32 pid, __u64 now_ns)
{
	kernel_code_begin(now_ns);
}

INLINE __u64 stack_place_of(struct resolver *resolver, __u64 address)
{
	return kernel_code_place_of(resolver, address);
}
