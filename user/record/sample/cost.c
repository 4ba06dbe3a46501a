#include "record/sample/cost.h"

#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "binary/span.h"
#include "record/broker/broker.h"

#define GAPS 31
#define LONGEST_SPIN_NS (8 * NS_PER_MS)
#define SHORTEST_GAP_NS 500

#define ROUND_TRIPS 50
#define TRIES 9
#define NEVER_DUE_PERIOD (1U << 30)
#define LEAST_COST_NS 200

/* For either, if unmeasured. A switch has Intel's drivers clear 96 registers, up to Ice Lake. */
#define ASSUMED_COST_NS (5 * NS_PER_US)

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

	if (count < GAPS / 2)
		return ASSUMED_COST_NS;
	qsort(gaps, count, sizeof(*gaps), address_compare);
	return gaps[count / 2];
}

static void *echo(void *socket)
{
	int fd = GPOINTER_TO_INT(socket);

	for (char byte; read(fd, &byte, 1) == 1 && write(fd, &byte, 1) == 1;)
		;
	return NULL;
}

static uint64_t time_round_trips(int socket, int event_fd, bool enabled)
{
	char byte = 0;

	ioctl(event_fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);

	uint64_t start_ns = monotonic_ns();

	for (int i = 0;
	     i < ROUND_TRIPS && write(socket, &byte, 1) == 1 && read(socket, &byte, 1) == 1; i++)
		;
	return monotonic_ns() - start_ns;
}

/* The quickest of several tries is the one that nothing else disturbed. */
static uint64_t compare(int socket, int event_fd)
{
	uint64_t with_ns = UINT64_MAX, without_ns = UINT64_MAX;

	for (int try = 0; try < TRIES; try++) {
		uint64_t enabled_ns = time_round_trips(socket, event_fd, true);
		uint64_t disabled_ns = time_round_trips(socket, event_fd, false);

		with_ns = MIN(with_ns, enabled_ns);
		without_ns = MIN(without_ns, disabled_ns);
	}
	return MAX((with_ns - MIN(with_ns, without_ns)) / ROUND_TRIPS / 2, LEAST_COST_NS);
}

/* The calling thread is bound to the event's CPU, and the partner inherits that. */
static uint64_t measure(int event_fd)
{
	uint64_t cost_ns = ASSUMED_COST_NS;
	pthread_t partner;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return cost_ns;
	if (!pthread_create(&partner, NULL, echo, GINT_TO_POINTER(ends[1]))) {
		cost_ns = compare(ends[0], event_fd);
		shutdown(ends[0], SHUT_RDWR);
		pthread_join(partner, NULL);
	}
	close(ends[0]);
	close(ends[1]);
	return cost_ns;
}

uint64_t switch_cost_ns(const struct perf_event_attr *attr)
{
	struct perf_event_attr silent = *attr;
	uint64_t cost_ns = 0;
	cpu_set_t allowed, one;

	silent.sample_period = NEVER_DUE_PERIOD;
	if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return ASSUMED_COST_NS;
	/* On a hybrid processor, only some CPUs take the event. */
	for (int cpu = 0; !cost_ns && cpu < CPU_SETSIZE; cpu++) {
		auto_fd int fd = CPU_ISSET(cpu, &allowed) ? perf_event_open(&silent, -1, cpu) : -1;

		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (fd >= 0 && !sched_setaffinity(0, sizeof(one), &one))
			cost_ns = measure(fd);
	}
	sched_setaffinity(0, sizeof(allowed), &allowed);
	return cost_ns ?: ASSUMED_COST_NS;
}
