#include "record/sample/sampling.h"

#include "base/clock.h"
#include "base/log.h"
#include "record/sample/cost.h"

static void choose_first_pace(struct sampling *sampling)
{
	struct rate *rate = &sampling->rate;

	rate_init(rate, sampling->options, sampling->sampler);
	rate->pace = rate_avoid_throttling(rate, rate->pace, most_samples_per_second(), 0);
	rate->first_period = rate->pace.period;
	rate->at_last_decision = sampling->totals;
}

bool sampling_create(const struct sampling_options *options, const struct target_options *target,
		     struct sampling **result, GError **error)
{
	struct sampling sampling = { options };

	if (!sampler_create(options, target, &sampling.sampler, error))
		return false;
	sampling.first_sampler = sampling.sampler;
	sampler_add_standbys(sampling.sampler, options, target);
	sampling.filter = path_filter_create(options->include, options->exclude);
	choose_first_pace(&sampling);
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
	meter_destroy(sampling->meter);
	events_destroy(sampling->events);
	file_table_destroy(sampling->files);
	path_filter_destroy(sampling->filter);
	sampler_destroy(sampling->first_sampler);
	g_free(sampling->failure);
	g_free(sampling);
}

/* In place of any others, which stay if this fails. */
static bool start_events(struct sampling *sampling, GError **error)
{
	struct events *events;

	if (!events_create(sampling->broker, sampling->sampler, sampling->rate.pace, &events,
			   error))
		return false;
	meter_destroy(sampling->meter);
	events_destroy(sampling->events);
	sampling->events = events;
	sampling->meter = meter_create(sampling->sampler, sampling->membership, events);
	events_start(events, sampling->rate.pace);
	return true;
}

bool sampling_start(struct sampling *sampling, const struct membership *membership, GError **error)
{
	sampling->membership = membership;
	return start_events(sampling, error);
}

void sampling_step(struct sampling *sampling)
{
	if (monotonic_ns() < events_due_ns(sampling->events))
		return;
	meter_end_window(sampling->meter);
	events_step(sampling->events);
}

void sampling_stop(struct sampling *sampling)
{
	meter_end_window(sampling->meter);
	events_stop(sampling->events);
}

/* Throttling that no pace ends would have each CPU ask several times a second. */
bool sampling_dismiss_request(struct sampling *sampling)
{
	return rate_is_always_throttled(&sampling->rate, most_samples_per_second()) &&
	       table_dismiss_requests(sampling->sampler->table);
}

struct pace sampling_decide_pace(struct sampling *sampling)
{
	struct pace wanted = rate_decide(&sampling->rate, &sampling->totals, monotonic_ns());

	return rate_avoid_throttling(&sampling->rate, wanted, most_samples_per_second(),
				     meter_throttled_share(sampling->meter));
}

/* Whether the source has just failed for the first time. */
static bool judge_source(struct sampling *sampling)
{
	return !sampling->failure &&
	       (sampling->failure = yield_judge(&sampling->yield, sampling->sampler,
						sampling->rate.pace, &sampling->totals));
}

static void warn_of_failure(const struct sampling *sampling)
{
	const struct sampler *sampler = sampling->sampler;

	if (sampler->on_timer)
		log_warning("%s. Use --source ip for 32-bit programs.", sampling->failure);
	else
		log_warning("%s. Another tool or the hypervisor may have taken the hardware. Stop "
			    "that tool%s.",
			    sampling->failure,
			    sampler->ops->counts_kernel
				    ? ""
				    : ", or use --source lookahead without -b, -c or -e");
}

bool sampling_should_move_on(struct sampling *sampling)
{
	const struct sampler *next = sampling->sampler->next;

	if (!judge_source(sampling))
		return false;
	if (next && (next->ops->source != SOURCE_IP || !sampling->needs_branches))
		return true;
	warn_of_failure(sampling);
	return false;
}

bool sampling_move_on(struct sampling *sampling, GError **error)
{
	struct sampler *next = sampling->sampler->next;
	uint64_t start_ns = sampling->rate.start_ns;

	log_warning("%s, so the recording goes on with the poorer source %s.", sampling->failure,
		    source_name(next->ops->source));
	sampling->earlier_branches = sampling_branches(sampling);
	sampling->sampler = next;
	sampling->yield = yield_begin(&sampling->totals);
	next->reason = g_steal_pointer(&sampling->failure);
	if (next->ops->take_over)
		next->ops->take_over(next);
	choose_first_pace(sampling);
	rate_start(&sampling->rate, monotonic_ns());
	sampling->rate.start_ns = start_ns;
	return start_events(sampling, error);
}

void sampling_finish(struct sampling *sampling)
{
	if (judge_source(sampling))
		warn_of_failure(sampling);
	path_filter_warn_of_unmatched(sampling->filter);
	g_clear_pointer(&sampling->meter, meter_destroy);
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

	return sampling->earlier_branches +
	       (sampler->ops->count_branches
			? sampler->ops->count_branches(sampler, &sampling->totals)
			: 0);
}
