/* What one sampling interrupt takes from the thread that it interrupts. */
#pragma once

#include <stdint.h>

/* In nanoseconds or hardware events: either gives dozens of interrupts in a few milliseconds. */
#define INTERRUPT_COST_PERIOD 100003

/*
 * Measures it on the calling thread. `event_fd` is a disabled event of that period. No clock of the
 * kernel's sees this cost, most of which, in a VM, is the hypervisor's.
 */
uint64_t interrupt_cost_ns(int event_fd);
