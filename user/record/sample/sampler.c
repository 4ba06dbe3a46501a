#include "record/sample/sampler.h"

#include <string.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/sysfs.h"
#include "bpf/ip.skel.h"
#include "bpf/lbr.skel.h"
#include "record/broker/privilege.h"
#include "record/lookahead/eligibility.h"
#include "record/sample/interrupt_cost.h"
#include "record/sample/switch_cost.h"
#include "record/target/bpf_object.h"
#include "record/target/membership.h"

#define MAX_LBR_DEPTH 32

/* The clock's period at a budget of 1%. It is the slowest that a sampling timer goes, too. */
#define CLOCK_PERIOD_NS 253146739
#define SHORTEST_CLOCK_PERIOD_NS 10000019

/*
 * Each step gives 0, -ENOTSUP with `*obstacle` set if the next source may do better, or another
 * error that it has logged.
 */
struct source_kind {
	enum source source;
	bool on_timer;
	int (*describe_events)(struct sampler *sampler, const struct record_options *options,
			       char **obstacle);
	int (*load)(struct sampler *sampler, const struct record_options *options);
};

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
	/* An idle CPU has no scheduler tick, so the kernel would soon throttle these as too many.
	 */
	attr->exclude_idle = true;
}

static int describe_timer(struct sampler *sampler, const struct record_options *options,
			  char **obstacle)
{
	add_timer(sampler);
	sampler->event = g_strdup("cpu-clock");
	sampler->depth = 1;
	return 0;
}

static int find_pmus(struct pmus *pmus, char **obstacle)
{
	pmus_find(pmus, PMU_DIRECTORY);
	if (pmus->count)
		return 0;
	*obstacle = g_strdup("this machine has no PMU, as is usual in a VM");
	return -ENOTSUP;
}

static int describe_counters(struct sampler *sampler, const struct record_options *options,
			     struct pmus *pmus)
{
	int error = pmus_choose_event(pmus, &sampler->cpu, options->events, &sampler->event);

	for (size_t i = 0; !error && i < pmus->count; i++)
		add_event(sampler, pmus->pmus[i].event_type, pmus->pmus[i].event_config);
	return error;
}

static int describe_walks(struct sampler *sampler, const struct record_options *options,
			  char **obstacle)
{
	struct walk_limits limits = lookahead_limits(options->walk);
	struct pmus pmus;
	int error = sampler->on_timer ? describe_timer(sampler, options, obstacle)
				      : find_pmus(&pmus, obstacle) ?: describe_counters(sampler, options, &pmus);

	if (error)
		return error;
	sampler->depth = limits.depth;
	if (options->period && options->period < LOOKAHEAD_SHORTEST_PERIOD)
		*obstacle =
			g_strdup_printf("its walks take -c %d or more", LOOKAHEAD_SHORTEST_PERIOD);
	else
		*obstacle = lookahead_find_obstacle(
			options->pids, record_attaches(options) ? NULL : options->command,
			options->frequency_hz, &limits);
	return *obstacle ? -ENOTSUP : 0;
}

static int describe_branch_events(struct sampler *sampler, const struct record_options *options,
				  char **obstacle)
{
	struct pmus pmus;
	int error = find_pmus(&pmus, obstacle);

	if (error)
		return error;
	sampler->depth = MIN(pmus_depth(&pmus), MAX_LBR_DEPTH);
	if (!sampler->depth) {
		*obstacle = g_strdup("this machine's PMU keeps no branch records");
		return -ENOTSUP;
	}
	error = describe_counters(sampler, options, &pmus);
	for (size_t i = 0; i < sampler->event_count; i++) {
		struct perf_event_attr *attr = &sampler->events[i].attr;

		attr->sample_type = PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	}
	return error;
}

static int explain_denied_event(int error)
{
	if (privilege_events_need_admin())
		return log_error(
			error,
			"kernel.perf_event_paranoid is %d, which allows perf events only with "
			"CAP_SYS_ADMIN. Run as root, or run `sysctl kernel.perf_event_paranoid=2`.",
			(int)sysfs_number(0, "/proc/sys/kernel/perf_event_paranoid"));
	return log_error(error,
			 "may not open a perf event: %s. Run as root on the host; in a container, "
			 "add CAP_PERFMON and let seccomp allow perf_event_open.",
			 g_strerror(-error));
}

/* Opens each event on ourselves, which shows both whether it works and what it costs. */
static int try_events(struct sampler *sampler, const struct record_options *options,
		      char **obstacle)
{
	for (size_t i = 0; i < sampler->event_count; i++) {
		struct perf_event_attr attr = sampler->events[i].attr;

		attr.sample_period = INTERRUPT_COST_PERIOD;

		auto_fd int fd = perf_event_open(&attr, 0, -1);

		if (fd == -EACCES || fd == -EPERM)
			return explain_denied_event(fd);
		if (fd < 0) {
			*obstacle = g_strdup_printf(
				"the kernel refuses the event %s (%s)", sampler->event,
				fd == -EBUSY ? "another tracer holds the hardware"
					     : g_strerror(-fd));
			return -ENOTSUP;
		}
		uint64_t cost_ns = interrupt_cost_ns(fd);

		sampler->interrupt_ns = MAX(sampler->interrupt_ns, cost_ns);
		if (sampler->source == SOURCE_LBR) {
			cost_ns = switch_cost_ns(&sampler->events[i].attr);
			sampler->switch_ns = MAX(sampler->switch_ns, cost_ns);
		}
	}
	return 0;
}

static void add_clock(struct sampler *sampler, const struct record_options *options)
{
	double percent = options->max_overhead ? 100 * options->max_overhead : 1;

	add_timer(sampler);
	sampler->events[sampler->event_count - 1].program_fd =
		object_program_fd(sampler->object, "on_clock");
	sampler->clock_period_ns = CLAMP((uint64_t)(CLOCK_PERIOD_NS / percent),
					 SHORTEST_CLOCK_PERIOD_NS, CLOCK_PERIOD_NS);
}

/* Loads an opened skeleton, whose program is named on_sample. */
static int load_skeleton(struct sampler *sampler, const struct record_options *options,
			 struct bpf_object_skeleton *skeleton, volatile struct table_config *table,
			 volatile struct target_config *target)
{
	struct bpf_object *object = sampler->object = *skeleton->obj;

	bpf_program__set_autoload(bpf_object__find_program_by_name(object, "on_clock"),
				  !sampler->on_timer);

	int error = table_prepare(sampler->table, object, table) ?:
			    membership_prepare(object, target, record_target_kind(options)) ?:
			    bpf_object__load_skeleton(skeleton) ?:
			    object_seal_private_maps(object) ?:
			    table_connect(sampler->table, object);

	if (error)
		return error;
	for (size_t i = 0; i < sampler->event_count; i++)
		sampler->events[i].program_fd = object_program_fd(object, "on_sample");
	if (!sampler->on_timer)
		add_clock(sampler, options);
	return 0;
}

static void destroy_lbr(void *skeleton)
{
	lbr_bpf__destroy(skeleton);
}

static int load_lbr(struct sampler *sampler, const struct record_options *options)
{
	struct lbr_bpf *lbr = lbr_bpf__open();

	if (!lbr)
		return -errno;
	sampler->skeleton = lbr;
	sampler->skeleton_destroy = destroy_lbr;
	sampler->program_ns = 10 * NS_PER_US;
	return load_skeleton(sampler, options, lbr->skeleton, &lbr->rodata->config,
			     &lbr->rodata->target_config);
}

static int load_lookahead(struct sampler *sampler, const struct record_options *options)
{
	struct walk_limits limits = lookahead_limits(options->walk);

	/* An event of the user's choice is taken for one that counts branches. */
	limits.on_timer = sampler->on_timer;

	int error = lookahead_create(&limits, table_cpus(sampler->table), &sampler->lookahead);

	if (error)
		return error;
	sampler->program_ns = MIN(limits.depth * NS_PER_US, limits.time_ns);
	error = load_skeleton(sampler, options, lookahead_skeleton(sampler->lookahead),
			      lookahead_table_config(sampler->lookahead),
			      lookahead_target_config(sampler->lookahead));
	return error ?: lookahead_connect(sampler->lookahead);
}

static void destroy_ip(void *skeleton)
{
	ip_bpf__destroy(skeleton);
}

static int load_ip(struct sampler *sampler, const struct record_options *options)
{
	struct ip_bpf *ip = ip_bpf__open();

	if (!ip)
		return -errno;
	sampler->skeleton = ip;
	sampler->skeleton_destroy = destroy_ip;
	sampler->program_ns = 5 * NS_PER_US;
	return load_skeleton(sampler, options, ip->skeleton, &ip->rodata->config,
			     &ip->rodata->target_config);
}

/* Best first. */
static const struct source_kind source_kinds[] = {
	{ SOURCE_LBR, false, describe_branch_events, load_lbr },
	{ SOURCE_LOOKAHEAD, false, describe_walks, load_lookahead },
	{ SOURCE_LOOKAHEAD, true, describe_walks, load_lookahead },
	{ SOURCE_IP, true, describe_timer, load_ip },
};

static int load(struct sampler *sampler, const struct source_kind *kind,
		const struct record_options *options, char **obstacle)
{
	if (!g_getenv("SPGO_BPF_DEBUG"))
		libbpf_set_print(NULL);

	int error =
		table_create(options->table_slots, &sampler->table) ?: kind->load(sampler, options);

	if (error == -EPERM)
		return log_error(error, "may not load a BPF program. Run as root on the host; in a "
					"container, add CAP_BPF and CAP_PERFMON, leave the user "
					"namespace, and let seccomp allow bpf.");
	if (!error)
		return 0;
	*obstacle = g_strdup_printf("its BPF program does not load (%s; it takes Linux 6.1 or "
				    "later with BTF, and SPGO_BPF_DEBUG=1 shows more)",
				    g_strerror(-error));
	return -ENOTSUP;
}

static int try_kind(const struct source_kind *kind, const struct record_options *options,
		    struct sampler **result, char **obstacle)
{
	auto_destroy(sampler) struct sampler *sampler = g_new0(struct sampler, 1);

	sampler->source = kind->source;
	sampler->on_timer = kind->on_timer;
	cpu_identify(&sampler->cpu);

	int error = kind->describe_events(sampler, options, obstacle) ?:
			    try_events(sampler, options, obstacle) ?:
			    load(sampler, kind, options, obstacle);

	if (!error)
		*result = g_steal_pointer(&sampler);
	return error;
}

static int explain_refusal(const struct record_options *options, const char *obstacles)
{
	if (options->wants_branch_records || record_wants_counter(options))
		return log_error(-ENOTSUP,
				 "-b, -c and -e need hardware events, but %s. Leave them out, "
				 "along with --source, and use -F HZ for a fixed rate.",
				 obstacles);
	if (options->source != SOURCE_AUTO)
		return log_error(-ENOTSUP, "%s. Leave out --source to get the best that works.",
				 obstacles);
	return log_error(-ENOTSUP, "no source works: %s.", obstacles);
}

static bool machine_keeps_branch_records(void)
{
	struct pmus pmus;

	pmus_find(&pmus, PMU_DIRECTORY);
	return pmus_depth(&pmus);
}

static void explain_choice(struct sampler *sampler, const char *obstacles)
{
	sampler->reason = g_strdup(*obstacles ? obstacles : "this machine has branch hardware");
	sampler->is_fallback = sampler->source == SOURCE_IP ||
			       (sampler->source != SOURCE_LBR && machine_keeps_branch_records());
}

/*
 * A counter triggers walks only on request. The kernel answers such long NMIs by lowering the whole
 * machine's perf_event_max_sample_rate, and some VMs offer a counter that never fires.
 */
static bool is_wanted(const struct source_kind *kind, const struct record_options *options)
{
	enum source wanted = options->wants_branch_records ? SOURCE_LBR : options->source;

	if (wanted != SOURCE_AUTO && wanted != kind->source)
		return false;
	return kind->source == SOURCE_LBR || kind->on_timer != record_wants_counter(options);
}

int sampler_create(const struct record_options *options, struct sampler **sampler)
{
	g_autoptr(GString) obstacles = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(source_kinds); i++) {
		const struct source_kind *kind = &source_kinds[i];
		g_autofree char *obstacle = NULL;

		if (!is_wanted(kind, options))
			continue;

		int error = try_kind(kind, options, sampler, &obstacle);

		if (!error && options->source == SOURCE_AUTO)
			explain_choice(*sampler, obstacles->str);
		if (!obstacle)
			return error;
		g_string_append_printf(obstacles, "%s%s cannot work because %s",
				       obstacles->len ? "; " : "", source_name(kind->source),
				       obstacle);
	}
	return explain_refusal(options, obstacles->str);
}

void sampler_destroy(struct sampler *sampler)
{
	if (!sampler)
		return;
	table_destroy(sampler->table);
	lookahead_destroy(sampler->lookahead);
	if (sampler->skeleton)
		sampler->skeleton_destroy(sampler->skeleton);
	g_free(sampler->reason);
	g_free(sampler->event);
	g_free(sampler);
}
