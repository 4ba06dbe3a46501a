/* The `ip` source: runs on a timer tick and counts the interrupted address. */
#include "places.h"
#include "registers.h"
#include "sample.h"

SEC("perf_event")
int on_sample(struct bpf_perf_event_data *context)
{
	__u32 pid = sampled_target();
	struct sample sample;

	if (!pid || !sample_begin(&sample))
		return 0;

	__u64 place = kernel_place();

	if (interrupted_user_mode(context)) {
		places_begin(pid, sample.start_ns, true);
		place = place_of(only_entry(&resolvers), interrupted_address(context));
	}
	sample_count(&sample, PLACE_NONE, place, TABLE_RUN_SAMPLE, 0);
	sample_end(&sample);
	return 0; /* no record for user space */
}
