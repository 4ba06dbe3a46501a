#include "record/sample/sampling.h"

#include "base/clock.h"

bool sampling_create(const struct sampling_options *options, const struct target_options *target,
		     struct sampling **result, GError **error)
{
	struct sampling sampling = { options };

	if (!sampler_create(options, target, &sampling.sampler, error))
		return false;
	sampling.filter = path_filter_create(options->include, options->exclude);
	rate_init(&sampling.rate, options, sampling.sampler);
	*result = g_memdup2(&sampling, sizeof(sampling));
	return true;
}

bool sampling_connect(struct sampling *sampling, struct broker *broker, GError **error)
{
	sampling->broker = broker;
	return file_table_create(sampling->sampler->object, broker, sampling->filter,
				 &sampling->files, error);
}

void sampling_destroy(struct sampling *sampling)
{
	if (!sampling)
		return;
	events_destroy(sampling->events);
	file_table_destroy(sampling->files);
	path_filter_destroy(sampling->filter);
	sampler_destroy(sampling->sampler);
	g_free(sampling);
}

bool sampling_start(struct sampling *sampling, const struct membership *membership, GError **error)
{
	if (!events_create(sampling->broker, sampling->sampler, sampling->rate.pace,
			   &sampling->events, error))
		return false;
	sampling->meter = (struct meter){ sampling->sampler, membership, sampling->events };
	meter_start(&sampling->meter);
	events_start(sampling->events, sampling->rate.pace);
	return true;
}

void sampling_finish(struct sampling *sampling)
{
	path_filter_warn_of_unmatched(sampling->filter);
	g_clear_pointer(&sampling->events, events_destroy);
}

void sampling_count_daemon_time(struct sampling *sampling, uint64_t children_ns)
{
	uint64_t used_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) +
			   broker_cpu_time_ns(sampling->broker) + children_ns;

	sampling->totals.daemon_ns = MAX(sampling->totals.daemon_ns, used_ns);
}

uint64_t sampling_branches(const struct sampling *sampling)
{
	const struct sampler *sampler = sampling->sampler;

	return sampler->ops->count_branches
		       ? sampler->ops->count_branches(sampler, &sampling->totals)
		       : 0;
}
