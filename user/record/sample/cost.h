/* What sampling takes from the threads that it watches. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

/* In nanoseconds or hardware events: either gives dozens of interrupts in a few milliseconds. */
#define INTERRUPT_COST_PERIOD 100003

/*
 * Measures an interrupt on the calling thread. `event_fd` is a disabled event of that period. No
 * clock of the kernel's sees this cost, most of which, in a VM, is the hypervisor's.
 */
uint64_t interrupt_cost_ns(int event_fd);

/*
 * Measures what branch hardware adds to a context switch, where its driver wipes the records, by
 * passing a byte between two threads on a CPU with and without the event. Takes privilege. Never 0,
 * since the driver does some work even where the measurement is too rough to show it.
 */
uint64_t switch_cost_ns(const struct perf_event_attr *attr);
