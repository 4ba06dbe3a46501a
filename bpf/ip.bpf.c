/* The `ip` source: runs on a timer tick and counts the interrupted address. */
#include "ticks.h"

SEC("perf_event")
int on_sample(struct bpf_perf_event_data *context)
{
	__u32 pid = sampled_target(context);
	struct sample sample;

	if (!pid || !sample_begin(&sample))
		return 0;
	sample_count(&sample, PLACE_NONE, interrupted_place(context, pid, sample.start_ns),
		     TABLE_RUN_SAMPLE, 0);
	sample_end(&sample);
	return 0; /* no record for user space */
}
