/* The `lbr` source, for the code of programs. */
#include "lbr.h"

INLINE void stack_places_begin(const struct bpf_perf_event_data *context, __u32 pid, __u64 now_ns)
{
	places_begin(pid, now_ns, interrupted_user_mode(context));
}

INLINE __u64 stack_place_of(struct resolver *resolver, __u64 address)
{
	return place_of(resolver, address);
}
