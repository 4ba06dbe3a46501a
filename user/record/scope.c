#include "record/scope.h"

#include <sys/ioctl.h>

#include "process/procfs.h"

#define ATTEMPTS_TO_SETTLE 3

static struct scope *scope_alloc(void)
{
	struct scope *scope = g_new0(struct scope, 1);

	scope->events = g_array_new(false, false, sizeof(int));
	g_array_set_clear_func(scope->events, (GDestroyNotify)fd_close);
	return scope;
}

void scope_destroy(struct scope *scope)
{
	if (!scope)
		return;
	g_array_unref(scope->events);
	g_free(scope);
}

static int add_thread(struct scope *scope, const struct scope_events *events, pid_t tid,
		      bool enable_on_exec)
{
	for (uint32_t index = 0; index < events->count; index++) {
		struct event_request request = {
			.index = index,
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
	auto_destroy(scope) struct scope *scope = scope_alloc();
	int error = add_thread(scope, events, pid, true);

	scope->settled = true;
	if (!error)
		*result = g_steal_pointer(&scope);
	return error;
}

GArray *scope_threads(const GArray *pids)
{
	g_autoptr(GArray) family = procfs_family(pids);
	GArray *tids = g_array_new(false, false, sizeof(pid_t));

	array_for_each(const pid_t, pid, family)
		procfs_threads(*pid, tids);
	return tids;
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
		scope->settled &= g_hash_table_contains(covered, GINT_TO_POINTER(*tid));
	return 0;
}

int scope_create(const struct scope_events *events, const GArray *pids, struct scope **result)
{
	auto_destroy(scope) struct scope *scope = scope_alloc();

	for (int i = 0; i < ATTEMPTS_TO_SETTLE && !scope->settled; i++) {
		int error = attempt(scope, events, pids);

		if (error)
			return error;
	}
	*result = g_steal_pointer(&scope);
	return 0;
}

void scope_enable(struct scope *scope, bool enabled)
{
	array_for_each(const int, fd, scope->events)
		ioctl(*fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t scope_take_cpu_time_ns(struct scope *scope)
{
	uint64_t total_ns = 0;

	array_for_each(const int, fd, scope->events) {
		struct {
			uint64_t count;
			uint64_t running_ns;
		} value;

		if (read(*fd, &value, sizeof(value)) == sizeof(value))
			total_ns += value.running_ns;
	}

	uint64_t taken_ns = total_ns > scope->reported_ns ? total_ns - scope->reported_ns : 0;

	scope->reported_ns += taken_ns;
	return taken_ns;
}
