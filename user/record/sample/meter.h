/*
 * From counts of ticks: the targets' CPU time, what recording costs in the kernel, and the samples
 * that the kernel withheld.
 */
#pragma once

#include "record/sample/events.h"
#include "record/sample/totals.h"
#include "record/target/membership.h"

struct meter;

/* Just before the events start. */
struct meter *meter_create(const struct sampler *sampler, const struct membership *membership,
			   struct events *events);
void meter_destroy(struct meter *meter);

/* Just before the sampling events are enabled or disabled between two readings. */
void meter_end_window(struct meter *meter);

/*
 * After a flip: adds to `totals` the time since the last reading, in which the table took what
 * `header` sums up. Returns the targets' CPU time in it.
 */
uint64_t meter_read(struct meter *meter, struct pace pace, const struct table_header *header,
		    struct totals *totals);

/* What each sample of that CPU stood for, in the time of the last reading. */
uint64_t meter_period(const struct meter *meter, uint32_t cpu);

/* The largest share of a CPU's samples that the kernel's limit withheld in that time. */
double meter_throttled_share(const struct meter *meter);
