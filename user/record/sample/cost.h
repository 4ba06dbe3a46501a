/* What sampling takes from the threads that it watches. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* Either gives dozens of interrupts in a few milliseconds. */
#define INTERRUPT_COST_PERIOD_NS 100003
#define INTERRUPT_COST_PERIOD_EVENTS 20011

/* For either cost, if unmeasured. A switch has Intel's drivers clear 96 registers, up to Ice Lake.
 */
#define ASSUMED_COST_NS 5000

/*
 * A brief event's attributes, for a measurement or a trial. It goes before other tools' events,
 * since one on a thread would never get its turn beside those on whole CPUs.
 */
static inline struct perf_event_attr brief_event(struct perf_event_attr attr, uint64_t period)
{
	attr.sample_period = period;
	attr.pinned = true;
	return attr;
}

/*
 * Measures an interrupt on the calling thread. `event_fd` is a disabled event of such a period. No
 * clock of the kernel's sees this cost, most of which, in a VM, is the hypervisor's. Gives 0 if
 * too few interrupts come.
 */
uint64_t interrupt_cost_ns(int event_fd);

struct switch_cost {
	uint64_t plain_ns; /* of a switch, with its share of two system calls */
	uint64_t added_ns; /* by the event */
};

/*
 * Measures what an event adds to a context switch on the present CPU, by passing a byte between
 * two threads with and without it. The driver of branch hardware wipes the records at each. Takes
 * privilege. False if it cannot be measured.
 */
bool switch_cost_measure(const struct perf_event_attr *attr, struct switch_cost *cost);

/* What to charge for a switch under branch hardware, whose driver always does some work. */
uint64_t switch_cost_ns(const struct perf_event_attr *attr);

/* How many samples a second the kernel allows an event on one CPU. It lowers that by itself. */
double most_samples_per_second(void);

/* The kernel's own tick, in each of which it allows a share of those. */
uint32_t kernel_tick_ns(void);
