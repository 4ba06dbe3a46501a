#include "record/sample/events.h"

#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/sysfs.h"

/* From one window to the next, on average. Each costs two interrupts on each CPU. */
#define WINDOW_CYCLE_NS NS_PER_SECOND

/* Enabling an event takes a moment too, in which it has no counter yet. */
#define LEAST_MULTIPLEXED_SHARE 0.02

/* What a counter's descriptor reads. */
struct counter_reading {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

struct event {
	int fd;
	int cpu;
	struct counter_reading last;
};

struct events {
	struct broker *broker;
	const struct sampler *sampler;
	struct pace pace;
	GArray *samplers; /* struct event */
	GArray *clocks;	  /* likewise */
	unsigned int cpus;
	uint64_t cpus_signature;
	bool reopening_fails;
	bool warned_of_unserved_cpu;
	bool is_started;
	bool is_in_window;
	uint64_t due_ns;
	uint64_t opened_ns;  /* of the window */
	uint64_t enabled_ns; /* these two in earlier ones */
	uint64_t overdue_ns;
};

static void close_event(void *event)
{
	fd_close(&((struct event *)event)->fd);
}

static GArray *event_array_create(void)
{
	GArray *array = array_create(struct event);

	g_array_set_clear_func(array, close_event);
	return array;
}

static GArray *online_cpus(void)
{
	g_autofree char *online = sysfs_text("/sys/devices/system/cpu/online");

	return online ? sysfs_parse_list(online) : NULL;
}

/* A CPU that goes offline loses its events for good. Each return gives it a new sysfs directory. */
static uint64_t signature_of(const GArray *cpus)
{
	uint64_t signature = 0;

	array_for_each(const int, cpu, cpus) {
		g_autofree char *path =
			g_strdup_printf("/sys/devices/system/cpu/cpu%d/topology", *cpu);
		struct stat status;

		signature += stat(path, &status) < 0 ? 1 : status.st_ino;
	}
	return signature;
}

static int open_on_cpu(const struct events *events, int cpu, GArray *samplers, GArray *clocks)
{
	const struct sampler *sampler = events->sampler;
	size_t before = samplers->len;

	for (uint32_t index = 0; index < sampler->event_count; index++) {
		bool is_clock = sampler_event_is_clock(sampler, index);
		const struct event_request request = { sampler->first_event + index, cpu,
						       is_clock ? sampler->clock_period_ns
								: events->pace.period };
		struct event event = { broker_open_event(events->broker, &request), cpu };

		/* A core of a hybrid processor takes only the event of its own kind. */
		if (event.fd >= 0)
			g_array_append_val(is_clock ? clocks : samplers, event);
		else if (event.fd != -ENOENT)
			return event.fd;
	}
	return samplers->len > before ? 0 : -ENOENT;
}

/* Those that are there stay if this fails. */
static int open_on_cpus(struct events *events, const GArray *cpus)
{
	g_autoptr(GArray) samplers = event_array_create();
	g_autoptr(GArray) clocks = event_array_create();
	uint64_t signature = signature_of(cpus);

	array_for_each(const int, cpu, cpus) {
		int error = open_on_cpu(events, *cpu, samplers, clocks);

		if (error == -ENOENT)
			log_warning_once(
				&events->warned_of_unserved_cpu,
				"CPU %d takes no event %s, so what runs on its kind of core "
				"is not sampled. Use --source lookahead, without -c or -e.",
				*cpu, events->sampler->event);
		/* The CPU may have gone offline since. */
		else if (error && error != -ENODEV)
			return error;
	}
	if (!samplers->len)
		return -ENOENT;
	g_array_unref(events->samplers);
	g_array_unref(events->clocks);
	events->samplers = g_steal_pointer(&samplers);
	events->clocks = g_steal_pointer(&clocks);
	events->cpus = cpus->len;
	events->cpus_signature = signature;
	return 0;
}

static bool explain_failure(int result, GError **error)
{
	const char *remedy = "Run as root, on the host.";

	if (result == -EMFILE || result == -ENFILE)
		remedy = "Each CPU takes a descriptor or two; raise `ulimit -Hn`.";
	else if (result == -EINVAL)
		remedy = "Try another -c or -e, or leave them out.";
	return fail_with(error, "cannot open perf events on the CPUs: %s. %s", g_strerror(-result),
			 remedy);
}

bool events_create(struct broker *broker, const struct sampler *sampler, struct pace pace,
		   struct events **result, GError **error)
{
	auto_ptr(events) events = g_new(struct events, 1);
	g_autoptr(GArray) cpus = online_cpus();

	*events = (struct events){ broker,
				   sampler,
				   pace,
				   event_array_create(),
				   event_array_create(),
				   .due_ns = UINT64_MAX };

	int outcome = cpus ? open_on_cpus(events, cpus) : -ENOENT;

	if (outcome)
		return explain_failure(outcome, error);
	*result = g_steal_pointer(&events);
	return true;
}

void events_destroy(struct events *events)
{
	if (!events)
		return;
	g_array_unref(events->samplers);
	g_array_unref(events->clocks);
	g_free(events);
}

static void enable_each(const GArray *array, bool enabled)
{
	array_for_each(const struct event, event, array)
		ioctl(event->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* The gaps are random, so that no periodic workload stays in step with the windows. */
static void set_window(struct events *events, bool is_open)
{
	double window_ns = (double)WINDOW_CYCLE_NS / events->pace.thinning;
	double length_ns =
		is_open ? window_ns : (WINDOW_CYCLE_NS - window_ns) * g_random_double_range(0, 2);

	enable_each(events->samplers, is_open);
	events->overdue_ns = events_overdue_ns(events);
	events->enabled_ns = events_enabled_ns(events);
	events->opened_ns = monotonic_ns();
	events->is_in_window = is_open;
	events->due_ns =
		events->pace.thinning > 1 ? events->opened_ns + (uint64_t)length_ns : UINT64_MAX;
}

void events_start(struct events *events, struct pace pace)
{
	array_for_each(const struct event, event, events->samplers) {
		if (pace.period != events->pace.period)
			ioctl(event->fd, PERF_EVENT_IOC_PERIOD, &pace.period);
	}
	events->pace = pace;
	events->is_started = true;
	enable_each(events->clocks, true);
	/* The caller may have a save to do next, which would stretch a window. */
	set_window(events, pace.thinning == 1);
}

void events_stop(struct events *events)
{
	set_window(events, false);
	enable_each(events->clocks, false);
	events->is_started = false;
	events->due_ns = UINT64_MAX;
}

void events_follow_cpus(struct events *events)
{
	g_autoptr(GArray) cpus = online_cpus();

	if (!events->is_started || !cpus || signature_of(cpus) == events->cpus_signature)
		return;

	g_autoptr(GError) error = NULL;
	int result = open_on_cpus(events, cpus);

	if (result && !events->reopening_fails && !explain_failure(result, &error))
		log_failure(error);
	events->reopening_fails = result;
	if (!result)
		events_start(events, events->pace);
}

unsigned int events_cpus(const struct events *events)
{
	return events->cpus;
}

static double take_running_share(struct event *event)
{
	const struct counter_reading before = event->last;

	if (read(event->fd, &event->last, sizeof(event->last)) != sizeof(event->last) ||
	    event->last.enabled_ns == before.enabled_ns)
		return 1;

	double share = (double)(event->last.running_ns - before.running_ns) /
		       (double)(event->last.enabled_ns - before.enabled_ns);

	return share > 1 - LEAST_MULTIPLEXED_SHARE ? 1 : share;
}

uint64_t events_take_running_shares(struct events *events, double *shares, uint32_t cpus)
{
	uint64_t counted = 0;

	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		shares[cpu] = events->sampler->on_timer;
	array_for_each(struct event, event, events->samplers) {
		uint64_t before = event->last.count;

		if (!events->sampler->on_timer && (uint32_t)event->cpu < cpus)
			shares[event->cpu] = take_running_share(event);
		counted += event->last.count - before;
	}
	return counted;
}

bool events_are_enabled(const struct events *events)
{
	return events->is_in_window;
}

uint64_t events_enabled_ns(const struct events *events)
{
	return events->enabled_ns + (events->is_in_window ? monotonic_ns() - events->opened_ns : 0);
}

uint64_t events_overdue_ns(const struct events *events)
{
	uint64_t now_ns = monotonic_ns();

	return events->overdue_ns +
	       (events->is_in_window ? now_ns - MIN(now_ns, events->due_ns) : 0);
}

uint64_t events_due_ns(const struct events *events)
{
	return events->due_ns;
}

void events_step(struct events *events)
{
	set_window(events, !events->is_in_window);
}
