#include "record/scope.h"

#include <sys/ioctl.h>

#include "base/fd_array.h"
#include "base/sysfs.h"
#include "process/procfs.h"

#define ATTEMPTS_TO_SETTLE 3

struct scope *scope_create_empty(void)
{
	struct scope *scope = g_new0(struct scope, 1);

	scope->events = fd_array_create();
	scope->cgroup_events = fd_array_create();
	scope->settled = true;
	return scope;
}

void scope_destroy(struct scope *scope)
{
	if (!scope)
		return;
	g_array_unref(scope->events);
	g_array_unref(scope->cgroup_events);
	g_free(scope);
}

static int add_thread(struct scope *scope, const struct scope_events *events, pid_t tid,
		      bool enable_on_exec)
{
	for (uint32_t index = 0; index < events->count; index++) {
		struct event_request request = {
			.index = events->first + index,
			.tid = tid,
			.cpu = -1,
			.enable_on_exec = enable_on_exec,
			.period = events->period,
		};
		int fd = broker_open_event(events->broker, &request);

		if (fd < 0)
			return fd == -ESRCH ? 0 : fd;
		g_array_append_val(scope->events, fd);
	}
	return 0;
}

int scope_create_before_exec(const struct scope_events *events, pid_t pid, struct scope **result)
{
	auto_destroy(scope) struct scope *scope = scope_create_empty();
	int error = add_thread(scope, events, pid, true);

	scope->awaits_exec = true;
	if (!error)
		*result = g_steal_pointer(&scope);
	return error;
}

struct broker_event scope_describe_clock(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = true,
		.inherit = true,
		.exclude_kernel = true,
		.exclude_hv = true,
	};

	return (struct broker_event){ .attr = attr, .program_fd = -1 };
}

static int add_cpu(struct scope *scope, const struct scope_events *events, const char *directory,
		   int cpu)
{
	size_t before = scope->cgroup_events->len;

	for (uint32_t index = 0; index < events->count; index++) {
		struct event_request request = {
			.index = events->first + index,
			.cpu = cpu,
			.period = events->period,
		};
		int fd = broker_open_cgroup_event(events->broker, &request, directory);

		/* A core of a hybrid processor takes only the event of its own kind. */
		if (fd >= 0)
			g_array_append_val(scope->cgroup_events, fd);
		else if (fd != -ENOENT)
			return fd;
	}
	return scope->cgroup_events->len > before ? 0 : -ENOENT;
}

int scope_add_cgroup(struct scope *scope, const struct scope_events *events, const char *directory)
{
	g_autofree char *online = sysfs_text("/sys/devices/system/cpu/online");
	g_autoptr(GArray) cpus = online ? sysfs_parse_list(online) : NULL;

	if (!cpus)
		return -ENOENT;
	array_for_each(const int, cpu, cpus) {
		int error = add_cpu(scope, events, directory, *cpu);

		/* The CPU may have gone offline since. */
		if (error && error != -ENODEV)
			return error;
	}
	return 0;
}

bool scope_is_on_cgroup(const struct scope *scope)
{
	return scope->cgroup_events->len;
}

GArray *scope_threads(const GArray *pids)
{
	g_autoptr(GArray) family = procfs_family(pids);
	GArray *tids = g_array_new(false, false, sizeof(pid_t));

	array_for_each(const pid_t, pid, family)
		procfs_threads(*pid, tids);
	return tids;
}

static bool thread_runs(pid_t tid)
{
	struct process_state state;

	return !procfs_state(tid, &state) && !state.leader_exited;
}

static int attempt(struct scope *scope, const struct scope_events *events, const GArray *pids)
{
	g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) before = scope_threads(pids);

	g_array_set_size(scope->events, 0);
	array_for_each(const pid_t, tid, before) {
		if (!g_hash_table_add(covered, GINT_TO_POINTER(*tid)))
			continue;

		int error = add_thread(scope, events, *tid, false);

		if (error)
			return error;
	}

	g_autoptr(GArray) after = scope_threads(pids);

	scope->settled = true;
	array_for_each(const pid_t, tid, after)
		scope->settled &=
			g_hash_table_contains(covered, GINT_TO_POINTER(*tid)) || !thread_runs(*tid);
	return 0;
}

int scope_create(const struct scope_events *events, const GArray *pids, struct scope **result)
{
	auto_destroy(scope) struct scope *scope = scope_create_empty();

	for (int i = 0; i < ATTEMPTS_TO_SETTLE && (!i || !scope->settled); i++) {
		int error = attempt(scope, events, pids);

		if (error)
			return error;
	}
	*result = g_steal_pointer(&scope);
	return 0;
}

static void enable_each(const GArray *events, bool enabled)
{
	array_for_each(const int, fd, events)
		ioctl(*fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void scope_enable(struct scope *scope, bool enabled)
{
	if (!enabled || !scope->awaits_exec)
		enable_each(scope->events, enabled);
	enable_each(scope->cgroup_events, enabled);
}

void scope_absorb(struct scope *scope, struct scope *other)
{
	array_for_each(int, fd, other->events)
		g_array_append_vals(scope->events, &(int){ g_steal_fd(fd) }, 1);
	scope->absorbed += other->events->len;
	scope->settled &= other->settled;
}

uint64_t scope_cpu_time_ns(const struct scope *scope)
{
	const GArray *events = scope->events->len ? scope->events : scope->cgroup_events;
	uint64_t total_ns = 0;

	array_for_each(const int, fd, events) {
		struct {
			uint64_t count;
			uint64_t running_ns;
		} value;

		if (read(*fd, &value, sizeof(value)) == sizeof(value))
			total_ns += value.running_ns;
	}
	return total_ns;
}
