#include "record/sample/cost.h"

#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/sysfs.h"
#include "binary/span.h"
#include "record/broker/broker.h"
#include "record/sample/visit.h"

#define GAPS 31
/* Enough for half of them even if the kernel allows only 100 samples a second. */
#define LONGEST_SPIN_NS (160 * NS_PER_MS)
#define SHORTEST_GAP_NS 500

#define ROUND_TRIPS 12
#define TRIES 41
#define NEVER_DUE_PERIOD (1U << 30)
#define LEAST_COST_NS 200

uint32_t kernel_tick_ns(void)
{
	struct timespec resolution;

	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	return (uint32_t)resolution.tv_nsec;
}

double most_samples_per_second(void)
{
	int64_t limit = sysfs_number(INT32_MAX, "/proc/sys/kernel/perf_event_max_sample_rate");

	/* The kernel rounds it up to whole samples in a tick. */
	return MAX((double)limit, (double)NS_PER_SECOND / kernel_tick_ns());
}

static uint64_t median(uint64_t *values, size_t count)
{
	qsort(values, count, sizeof(*values), address_compare);
	return values[count / 2];
}

/* A thread that does nothing but read the clock sees each interrupt as a gap. */
uint64_t interrupt_cost_ns(int event_fd)
{
	uint64_t gaps[GAPS];
	size_t count = 0;

	ioctl(event_fd, PERF_EVENT_IOC_ENABLE, 0);

	uint64_t start = monotonic_ns();
	uint64_t shortest_step = UINT64_MAX / 8;

	for (uint64_t last = start; count < GAPS && last - start < LONGEST_SPIN_NS;) {
		uint64_t step = monotonic_ns() - last;

		shortest_step = MIN(shortest_step, step);
		if (step > MAX(SHORTEST_GAP_NS, 4 * shortest_step))
			gaps[count++] = step;
		last += step;
	}
	ioctl(event_fd, PERF_EVENT_IOC_DISABLE, 0);

	return count < GAPS / 2 ? 0 : median(gaps, count);
}

static void *echo(void *socket)
{
	int fd = GPOINTER_TO_INT(socket);

	for (char byte; read(fd, &byte, 1) == 1 && write(fd, &byte, 1) == 1;)
		;
	return NULL;
}

static bool make_round_trip(int socket)
{
	char byte = 0;

	return write(socket, &byte, 1) == 1 && read(socket, &byte, 1) == 1;
}

static uint64_t time_switch(int socket, int event_fd, bool enabled)
{
	ioctl(event_fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	make_round_trip(socket);

	uint64_t start_ns = monotonic_ns();

	for (int i = 0; i < ROUND_TRIPS && make_round_trip(socket); i++)
		;
	return (monotonic_ns() - start_ns) / ROUND_TRIPS / 2;
}

/* Short tries in pairs meet the same drift, and the median passes over those that were disturbed.
 */
static struct switch_cost compare(int socket, int event_fd)
{
	uint64_t plain_ns[TRIES], added_ns[TRIES];

	for (int try = 0; try < TRIES; try++) {
		uint64_t enabled_ns = time_switch(socket, event_fd, true);

		plain_ns[try] = time_switch(socket, event_fd, false);
		added_ns[try] = enabled_ns - MIN(enabled_ns, plain_ns[try]);
	}
	return (struct switch_cost){ median(plain_ns, TRIES), median(added_ns, TRIES) };
}

/* The calling thread is bound to the event's CPU, and the partner inherits that. */
static bool measure(int event_fd, struct switch_cost *cost)
{
	pthread_t partner;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return false;

	bool has_partner = !pthread_create(&partner, NULL, echo, GINT_TO_POINTER(ends[1]));

	if (has_partner) {
		*cost = compare(ends[0], event_fd);
		shutdown(ends[0], SHUT_RDWR);
		pthread_join(partner, NULL);
	}
	close(ends[0]);
	close(ends[1]);
	return has_partner;
}

bool switch_cost_measure(const struct perf_event_attr *attr, struct switch_cost *cost)
{
	struct perf_event_attr silent = brief_event(*attr, NEVER_DUE_PERIOD);
	auto_visit struct visit visit = { 0 };
	int cpu = sched_getcpu();
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);

	auto_fd int fd = perf_event_open(&silent, -1, cpu);

	return fd >= 0 && visit_begin(&visit, &one) && measure(fd, cost);
}

uint64_t switch_cost_ns(const struct perf_event_attr *attr)
{
	struct switch_cost cost;

	return switch_cost_measure(attr, &cost) ? MAX(cost.added_ns, LEAST_COST_NS)
						: ASSUMED_COST_NS;
}
