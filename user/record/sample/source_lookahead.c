/* The source that works out the next branches in BPF. docs/lookahead.md describes it. */
#include <inttypes.h>

#include "base/clock.h"
#include "bpf/a64_traits.h"
#include "record/lookahead/eligibility.h"
#include "record/lookahead/program.h"
#include "record/lookahead/statistics.h"
#include "record/sample/sampler.h"

/* After the types that it names. */
#include "bpf/lookahead.skel.h"

static bool describe_events(const struct attempt *attempt, GError **error)
{
	const struct sampling_options *options = attempt->options;
	const struct target_options *target = attempt->target;
	struct walk_limits limits = lookahead_limits(options->walk);

	if (attempt->sampler->on_timer ? !source_describe_timer(attempt, error)
				       : !source_find_pmus(attempt, error) ||
						 !source_describe_counters(attempt, error))
		return false;
	attempt->sampler->depth = limits.depth;
	if (options->period && options->period < LOOKAHEAD_SHORTEST_PERIOD)
		return fail_as(error, FAILURE_UNSUPPORTED, "its walks take -c %d or more",
			       LOOKAHEAD_SHORTEST_PERIOD);
	return lookahead_check(target->pids, target_is_attached(target) ? NULL : target->command,
			       options->frequency_hz, &limits, error);
}

static int load(const struct attempt *attempt)
{
	struct sampler *sampler = attempt->sampler;
	struct walk_limits limits = lookahead_limits(attempt->options->walk);
	struct lookahead *lookahead;

	/* An event of the user's choice is taken for one that counts branches. */
	limits.on_timer = sampler->on_timer;

	int result = lookahead_create(&limits, table_cpus(sampler->table), &lookahead);

	if (result)
		return result;
	sampler->state = lookahead;
	sampler->program_ns = MIN(limits.depth * NS_PER_US, limits.time_ns);
	result = source_load(attempt, lookahead->skeleton, lookahead->table_config,
			     lookahead->target_config);
	return result ?: lookahead_connect(lookahead);
}

static void forget_walks(const struct sampler *sampler)
{
	const struct lookahead *lookahead = sampler->state;

	memset(lookahead->statistics, 0, lookahead->cpus * sizeof(*lookahead->statistics));
}

static void stop_walking(const struct sampler *sampler)
{
	const struct lookahead *lookahead = sampler->state;

	lookahead->bpf->bss->counts_addresses = true;
}

static void follow_clock(const struct sampler *sampler)
{
	lookahead_follow_clock(sampler->state);
}

/* Its entries are weighted, so it keeps a count of its own. */
static uint64_t count_branches(const struct sampler *sampler, const struct totals *totals)
{
	return lookahead_statistics(sampler->state).branches;
}

static void add_walks(const struct sampler *sampler, json_t *status)
{
	struct walk_statistics walks = lookahead_statistics(sampler->state);

	json_object_set_new(status, "walks", walk_statistics_to_json(&walks));
}

static void tell_of_long_interrupts(const struct sampler *sampler, const struct listener *listener)
{
	tell_info(listener, "walks run in the PMU's interrupt, so the kernel may lower "
			    "kernel.perf_event_max_sample_rate, for the whole machine.");
}

static void tell_of_32_bit_code(const struct sampler *sampler, const struct listener *listener)
{
	uint64_t samples = lookahead_statistics(sampler->state).ends[WALK_NOT_64_BIT];

	if (samples)
		tell_warning(listener,
			     "%" PRIu64 " samples fell in 32-bit code, which look-ahead cannot "
			     "follow. Use --source ip for such programs.",
			     samples);
}

#define LOOKAHEAD_OPS                                                                 \
	.source = SOURCE_LOOKAHEAD, .describe_events = describe_events, .load = load, \
	.destroy_state = lookahead_free, .before_drain = follow_clock,                \
	.count_branches = count_branches, .add_to_status = add_walks,                 \
	.remark_at_end = tell_of_32_bit_code, .forget_samples = forget_walks

/* Loading the program of `ip` as well would slow every start down, for the sake of a rare case. */
static const struct source_ops without_walks = { SOURCE_IP, true, .take_over = stop_walking };

const struct source_ops source_lookahead_on_timer = { LOOKAHEAD_OPS, .on_timer = true,
						      .last_resort = &without_walks };
const struct source_ops source_lookahead_on_counter = { LOOKAHEAD_OPS,
							.remark_at_start =
								tell_of_long_interrupts };
