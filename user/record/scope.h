/*
 * The sampling events on the targets' threads. Each is inherited, so it follows later threads and
 * children, and interrupts nobody else.
 */
#pragma once

#include "broker/broker.h"

struct scope {
	GArray *events; /* int: descriptors */
	/*
	 * No thread appeared while the events were being opened. One that does may or may not have
	 * inherited them, and the kernel does not tell which; the cure is to open them all again.
	 */
	bool settled;
	uint64_t reported_ns;
};

/* What each thread gets: the broker's first `count` events. They start disabled. */
struct scope_events {
	struct broker *broker;
	size_t count;
	uint64_t period;
};

/* On every thread of `pids` and of their descendants. These two log nothing. */
int scope_create(const struct scope_events *events, const GArray *pids, struct scope **scope);

/* On a process that is about to exec, which enables the events. */
int scope_create_before_exec(const struct scope_events *events, pid_t pid, struct scope **scope);

void scope_destroy(struct scope *scope);
DEFINE_AUTO_DESTROY(scope)

void scope_enable(struct scope *scope, bool enabled);

/* The CPU time of the sampled threads since the last call, those that have exited included. */
uint64_t scope_take_cpu_time_ns(struct scope *scope);

/* The threads of `pids` and of their descendants, as a GArray of pid_t. */
GArray *scope_threads(const GArray *pids);
