/*
 * The perf events, on each CPU. An event on a thread or a cgroup would cost its target a
 * microsecond or two whenever it sleeps and wakes. One on a whole CPU costs nothing between its
 * ticks.
 *
 * Branch hardware is the exception: while it is enabled, its driver works at every context switch.
 * So a pace can have the sampling events enabled only in short windows, at random times.
 */
#pragma once

#include "record/sample/pace.h"
#include "record/sample/sampler.h"

struct events;

/* The broker's events are the sampler's. They start disabled. */
bool events_create(struct broker *broker, const struct sampler *sampler, struct pace pace,
		   struct events **events, GError **error);
void events_destroy(struct events *events);
DEFINE_AUTO_PTR(events)

/* Enables them, at that pace. */
void events_start(struct events *events, struct pace pace);
void events_stop(struct events *events);

/* Opens them anew if a CPU has come online. A failure is logged once, and tried again. */
void events_follow_cpus(struct events *events);
unsigned int events_cpus(const struct events *events);

/*
 * By CPU, for what share of its enabled time since the last call the sampling event had a counter.
 * The kernel lets events take turns when there are too many, or their branch filters differ.
 * Returns how much the counters have counted meanwhile.
 */
uint64_t events_take_running_shares(struct events *events, double *shares, uint32_t cpus);

/* Whether the sampling events are, at this moment. */
bool events_are_enabled(const struct events *events);

/* For how long the sampling events have been enabled, in all. */
uint64_t events_enabled_ns(const struct events *events);

/* How much of that lay past the end of a window, because the recorder came late to close it. */
uint64_t events_overdue_ns(const struct events *events);

/* When a window next opens or closes, or UINT64_MAX. events_step() is due then. */
uint64_t events_due_ns(const struct events *events);
void events_step(struct events *events);
