#include "record/sample/sampler.h"

#include <bpf/libbpf.h>

#include "base/sysfs.h"
#include "record/broker/privilege.h"
#include "record/sample/cost.h"

/* Best first. */
static const struct source_ops *const sources[] = {
	&source_lbr,
	&source_lookahead_on_counter,
	&source_lookahead_on_timer,
	&source_ip,
};

static bool explain_denied_event(int result, GError **error)
{
	if (privilege_events_need_admin())
		return fail_as(
			error, FAILURE_DENIED,
			"kernel.perf_event_paranoid is %d, which allows perf events only with "
			"CAP_SYS_ADMIN. Run as root, or run `sysctl kernel.perf_event_paranoid=2`.",
			(int)sysfs_number(0, "/proc/sys/kernel/perf_event_paranoid"));
	return fail_as(error, FAILURE_DENIED,
		       "may not open a perf event: %s. Run as root on the host; in a container, "
		       "add CAP_PERFMON and let seccomp allow perf_event_open.",
		       g_strerror(-result));
}

/* Opens each event on ourselves, which shows both whether it works and what it costs. */
static bool try_events(struct sampler *sampler, GError **error)
{
	for (size_t i = 0; i < sampler->event_count; i++) {
		struct perf_event_attr attr = sampler->events[i].attr;

		attr.sample_period = INTERRUPT_COST_PERIOD;

		auto_fd int fd = perf_event_open(&attr, 0, -1);

		if (fd == -EACCES || fd == -EPERM)
			return explain_denied_event(fd, error);
		if (fd < 0)
			return fail_as(error, FAILURE_UNSUPPORTED,
				       "the kernel refuses the event %s (%s)", sampler->event,
				       fd == -EBUSY ? "another tracer holds the hardware"
						    : g_strerror(-fd));

		uint64_t cost_ns = interrupt_cost_ns(fd);

		sampler->interrupt_ns = MAX(sampler->interrupt_ns, cost_ns);
		if (attr.sample_type & PERF_SAMPLE_BRANCH_STACK) {
			cost_ns = switch_cost_ns(&sampler->events[i].attr);
			sampler->switch_ns = MAX(sampler->switch_ns, cost_ns);
		}
	}
	return true;
}

static bool load(const struct attempt *attempt, GError **error)
{
	struct sampler *sampler = attempt->sampler;

	if (!g_getenv("SPGO_BPF_DEBUG"))
		libbpf_set_print(NULL);

	int result = table_create(attempt->options->table_slots, &sampler->table)
			     ?: sampler->ops->load(attempt);

	if (result == -EPERM)
		return fail_as(error, FAILURE_DENIED,
			       "may not load a BPF program. Run as root on the host; in a "
			       "container, add CAP_BPF and CAP_PERFMON, leave the user namespace, "
			       "and let seccomp allow bpf.");
	return !result || fail_as(error, FAILURE_UNSUPPORTED,
				  "its BPF program does not load (%s; it takes Linux 6.1 or later "
				  "with BTF, and SPGO_BPF_DEBUG=1 shows more)",
				  g_strerror(-result));
}

static bool explain_refusal(const struct sampling_options *options, const char *obstacles,
			    GError **error)
{
	if (options->wants_branch_records || sampling_wants_counter(options))
		return fail_with(error,
				 "-b, -c and -e need hardware events, but %s. Leave them out, "
				 "along with --source, and use -F HZ for a fixed rate.",
				 obstacles);
	if (options->source != SOURCE_AUTO)
		return fail_with(error, "%s. Leave out --source to get the best that works.",
				 obstacles);
	return fail_with(error, "no source works: %s.", obstacles);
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
	sampler->is_fallback =
		sampler->ops->source == SOURCE_IP ||
		(sampler->ops->source != SOURCE_LBR && machine_keeps_branch_records());
}

/*
 * A counter triggers walks only on request. The kernel answers such long NMIs by lowering the whole
 * machine's perf_event_max_sample_rate, and some VMs offer a counter that never fires.
 */
static bool is_wanted(const struct source_ops *ops, const struct sampling_options *options)
{
	enum source wanted = options->wants_branch_records ? SOURCE_LBR : options->source;

	if (wanted != SOURCE_AUTO && wanted != ops->source)
		return false;
	return ops->source == SOURCE_LBR || ops->on_timer != sampling_wants_counter(options);
}

bool sampler_create(const struct sampling_options *options, const struct target_options *target,
		    struct sampler **result, GError **error)
{
	g_autoptr(GString) obstacles = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
		if (!is_wanted(sources[i], options))
			continue;

		auto_ptr(sampler) sampler = g_new(struct sampler, 1);
		const struct attempt attempt = { sampler, options, target };
		g_autoptr(GError) cause = NULL;

		*sampler = (struct sampler){ sources[i], .on_timer = sources[i]->on_timer };
		cpu_identify(&sampler->cpu);
		if (sampler->ops->describe_events(&attempt, &cause) &&
		    try_events(sampler, &cause) && load(&attempt, &cause)) {
			if (options->source == SOURCE_AUTO)
				explain_choice(sampler, obstacles->str);
			*result = g_steal_pointer(&sampler);
			return true;
		}
		if (!error_is(cause, FAILURE_UNSUPPORTED))
			return fail_from(error, &cause);
		g_string_append_printf(obstacles, "%s%s cannot work because %s",
				       obstacles->len ? "; " : "", source_name(sources[i]->source),
				       cause->message);
	}
	return explain_refusal(options, obstacles->str, error);
}

void sampler_destroy(struct sampler *sampler)
{
	if (!sampler)
		return;
	table_destroy(sampler->table);
	if (sampler->state)
		sampler->ops->destroy_state(sampler->state);
	g_free(sampler->reason);
	g_free(sampler->event);
	g_free(sampler);
}
