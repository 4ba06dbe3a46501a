/* The `ip` source: runs on a timer tick and counts the interrupted address. */
#include "sample.h"
#include "x86.h"

SEC("perf_event")
int on_sample(struct bpf_perf_event_data *context)
{
	struct sample sample;

	if (!sample_begin(&sample))
		return 0;

	__u64 place = interrupted_user_mode(context)
			      ? image_classify(sample.image, interrupted_address(context))
			      : image_kernel_place();

	sample_count(&sample, TABLE_ADDRESS_NONE, place, TABLE_RUN_SAMPLE, 0);
	sample_end(&sample);
	return 0; /* no record for user space */
}
