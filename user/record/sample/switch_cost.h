/* What branch hardware adds to each context switch: its driver then wipes the records. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

/*
 * Measures it, by passing a byte between two threads on a CPU with and without the event. Takes
 * privilege. Never 0, since the driver does some work even where the measurement is too rough to
 * show it.
 */
uint64_t switch_cost_ns(const struct perf_event_attr *attr);
