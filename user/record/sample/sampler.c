#include "record/sample/sampler.h"

#include <bpf/libbpf.h>

#include "base/sysfs.h"
#include "record/broker/privilege.h"
#include "record/sample/cost.h"
#include "record/sample/trial.h"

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

/* Opens each event on ourselves, which shows whether the kernel takes it, and what it costs. */
static bool try_events(struct sampler *sampler, GError **error)
{
	uint64_t period =
		sampler->on_timer ? INTERRUPT_COST_PERIOD_NS : INTERRUPT_COST_PERIOD_EVENTS;

	for (size_t i = 0; i < sampler_sampling_events(sampler); i++) {
		struct perf_event_attr attr = brief_event(sampler->events[i].attr, period);
		auto_visit struct visit visit = { 0 };

		if (!sampler_visit_event(sampler, i, &visit))
			continue;
		/* Or a counter of the kernel's branches would stand still during the measurement.
		 */
		attr.exclude_user = false;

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
	sampler->is_interrupt_assumed = !sampler->interrupt_ns;
	sampler->interrupt_ns = sampler->interrupt_ns ?: ASSUMED_COST_NS;
	return true;
}

static bool load(const struct attempt *attempt, GError **error)
{
	struct sampler *sampler = attempt->sampler;

	if (!g_getenv("SPGO_BPF_DEBUG"))
		libbpf_set_print(NULL);

	int result =
		attempt->first ? 0 : table_create(attempt->options->table_slots, &sampler->table);

	result = result ?: sampler->ops->load(attempt);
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

static bool make_attempt(const struct source_ops *ops, struct attempt attempt,
			 struct sampler **result, bool *is_silent, GError **error)
{
	auto_ptr(sampler) sampler = attempt.sampler = g_new(struct sampler, 1);

	*sampler = (struct sampler){ ops, .on_timer = ops->on_timer, .is_standby = attempt.first,
				     .table = attempt.first ? attempt.first->table : NULL };
	cpu_identify(&sampler->cpu);
	if (!ops->describe_events(&attempt, error) || !try_events(sampler, error) ||
	    !load(&attempt, error) || !trial_run(sampler, is_silent, error))
		return false;
	*result = g_steal_pointer(&sampler);
	return true;
}

/* A hypervisor may allow only the architectural events, and taken branches are none of them. */
static bool try_source(const struct source_ops *ops, struct attempt attempt,
		       struct sampler **result, GError **error)
{
	g_autoptr(GError) cause = NULL;
	bool is_silent = false;

	if (make_attempt(ops, attempt, result, &is_silent, &cause))
		return true;
	attempt.counts_all_branches = is_silent && !ops->on_timer && !attempt.options->events->len;
	return (attempt.counts_all_branches &&
		make_attempt(ops, attempt, result, &is_silent, NULL)) ||
	       fail_from(error, &cause);
}

static bool create_for_kernel(struct attempt attempt, struct sampler **result, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (try_source(&source_lbr_of_kernel, attempt, result, &cause))
		return true;
	if (!error_is(cause, FAILURE_UNSUPPORTED))
		return fail_from(error, &cause);
	if (machine_keeps_branch_records())
		return fail_with(error,
				 "--kernel needs the source lbr, which cannot work because %s.",
				 cause->message);
	return fail_with(
		error,
		"--kernel needs branch hardware, but %s. No other source can do it: a timer "
		"misses the code that runs with interrupts off, and look-ahead must not "
		"read the kernel's memory. Record this kernel on a machine with Intel's LBR, "
		"or AMD's Zen 4 or later.",
		cause->message);
}

bool sampler_create(const struct sampling_options *options, const struct target_options *target,
		    struct sampler **result, GError **error)
{
	if (target->kernel)
		return create_for_kernel((struct attempt){ NULL, options, target }, result, error);

	g_autoptr(GString) obstacles = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
		g_autoptr(GError) cause = NULL;

		if (!is_wanted(sources[i], options))
			continue;
		if (try_source(sources[i], (struct attempt){ NULL, options, target }, result,
			       &cause)) {
			if (options->source == SOURCE_AUTO)
				explain_choice(*result, obstacles->str);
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

static struct sampler *last_resort_of(const struct sampler *sampler)
{
	struct sampler *poorer = g_memdup2(sampler, sizeof(*sampler));

	poorer->ops = sampler->ops->last_resort;
	poorer->reason = NULL;
	poorer->event = g_strdup(sampler->event);
	poorer->depth = 1;
	poorer->is_standby = true;
	return poorer;
}

void sampler_add_standbys(struct sampler *first, const struct sampling_options *options,
			  const struct target_options *target)
{
	struct sampler *last = first;
	bool is_after_first = false;

	if (options->source != SOURCE_AUTO)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(sources) && !last->ops->last_resort; i++) {
		if (is_after_first && is_wanted(sources[i], options) &&
		    try_source(sources[i], (struct attempt){ NULL, options, target, first },
			       &last->next, NULL)) {
			last->next->first_event = last->first_event + last->event_count;
			last = last->next;
		}
		is_after_first |= sources[i] == first->ops;
	}
	if (last->ops->last_resort)
		last->next = last_resort_of(last);
}

GArray *sampler_all_events(const struct sampler *first)
{
	GArray *events = array_create(struct broker_event);

	/* A last resort has the events of the source before it. */
	for (const struct sampler *sampler = first; sampler; sampler = sampler->next) {
		if (sampler->first_event == events->len)
			g_array_append_vals(events, sampler->events, sampler->event_count);
	}
	return events;
}

void sampler_destroy(struct sampler *sampler)
{
	for (struct sampler *next; sampler; sampler = next) {
		next = sampler->next;
		if (!sampler->is_standby)
			table_destroy(sampler->table);
		if (sampler->state && sampler->ops->destroy_state)
			sampler->ops->destroy_state(sampler->state);
		g_free(sampler->reason);
		g_free(sampler->event);
		g_free(sampler);
	}
}
