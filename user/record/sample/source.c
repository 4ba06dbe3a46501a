#include "record/sample/source.h"

#include "record/sample/cost.h"
#include "record/sample/sampler.h"
#include "record/target/bpf_object.h"
#include "record/target/membership.h"

/* The clock's period at a budget of 1%. It is the slowest that a sampling timer goes, too. */
#define CLOCK_PERIOD_NS 253146739
#define SHORTEST_CLOCK_PERIOD_NS 10000019

static struct perf_event_attr *add_event(struct sampler *sampler, uint32_t type, uint64_t config)
{
	struct perf_event_attr *attr = &sampler->events[sampler->event_count++].attr;

	*attr = (struct perf_event_attr){
		.size = sizeof(*attr),
		.type = type,
		.config = config,
		.disabled = true,
		.exclude_kernel = true,
		.exclude_hv = true,
		.exclude_guest = true,
	};
	return attr;
}

static void add_timer(struct sampler *sampler)
{
	struct perf_event_attr *attr =
		add_event(sampler, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);

	/* The timer interrupts the kernel either way, so those ticks may as well be counted. */
	attr->exclude_kernel = attr->exclude_guest = false;
	/* An idle CPU has no scheduler tick, so the kernel would soon throttle these. */
	attr->exclude_idle = true;
}

bool source_describe_timer(const struct attempt *attempt, GError **error)
{
	add_timer(attempt->sampler);
	attempt->sampler->event = g_strdup("cpu-clock");
	attempt->sampler->depth = 1;
	return true;
}

bool source_find_pmus(const struct attempt *attempt, GError **error)
{
	pmus_find(&attempt->sampler->pmus, PMU_DIRECTORY);
	return attempt->sampler->pmus.count ||
	       fail_as(error, FAILURE_UNSUPPORTED, "this machine has no PMU, as is usual in a VM");
}

bool source_describe_counters(const struct attempt *attempt, GError **error)
{
	struct sampler *sampler = attempt->sampler;
	struct pmus *pmus = &sampler->pmus;
	g_autoptr(GPtrArray) all_branches = g_ptr_array_new();

	g_ptr_array_add(all_branches, ALL_BRANCHES);
	if (!pmus_choose_event(pmus, &sampler->cpu,
			       attempt->counts_all_branches ? all_branches
							    : attempt->options->events,
			       &sampler->event, error))
		return false;
	for (size_t i = 0; i < pmus->count; i++)
		add_event(sampler, pmus->pmus[i].event_type, pmus->pmus[i].event_config)
			->read_format =
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	return true;
}

static void add_clock(struct sampler *sampler, const struct sampling_options *options)
{
	double percent = options->max_overhead ? 100 * options->max_overhead : 1;

	add_timer(sampler);
	sampler->events[sampler->event_count - 1].program_fd =
		object_program_fd(sampler->object, "on_clock");
	sampler->clock_period_ns = CLAMP((uint64_t)(CLOCK_PERIOD_NS / percent),
					 SHORTEST_CLOCK_PERIOD_NS, CLOCK_PERIOD_NS);
}

/* The first source's other programs go on serving one that stands by. */
static void choose_programs(const struct attempt *attempt, struct bpf_object *object)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object)
	{
		const char *name = bpf_program__name(program);

		if (g_str_equal(name, "on_clock"))
			bpf_program__set_autoload(program, !attempt->sampler->on_timer);
		else if (attempt->first && !g_str_equal(name, "on_sample"))
			bpf_program__set_autoload(program, false);
	}
}

int source_load(const struct attempt *attempt, struct bpf_object_skeleton *skeleton,
		volatile struct table_config *table, volatile struct target_config *target)
{
	struct sampler *sampler = attempt->sampler;
	struct bpf_object *object = sampler->object = *skeleton->obj;
	const struct bpf_object *lender = attempt->first ? attempt->first->object : NULL;
	int result = table_prepare(sampler->table, object, table)
			     ?: membership_prepare(object, target, target_kind_of(attempt->target));

	target->tick_ns = kernel_tick_ns();
	choose_programs(attempt, object);
	result = result ?: object_share_maps(object, lender) ?:
			    bpf_object__load_skeleton(skeleton) ?:
			    object_seal_private_maps(object, lender);
	if (!result && !lender)
		result = table_connect(sampler->table, object);
	if (result)
		return result;
	for (size_t i = 0; i < sampler->event_count; i++)
		sampler->events[i].program_fd = object_program_fd(object, "on_sample");
	if (!sampler->on_timer)
		add_clock(sampler, attempt->options);
	return 0;
}
