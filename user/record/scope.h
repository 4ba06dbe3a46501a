/*
 * The sampling events, of one of two kinds. Those on the targets' threads are inherited, so they
 * follow later threads and children and interrupt nobody else; but each copy starts a fresh period.
 * Those on a cgroup, one for each CPU, carry their period over from thread to thread.
 */
#pragma once

#include "broker/broker.h"

struct scope {
	GArray *events;	       /* int: descriptors of those on threads */
	GArray *cgroup_events; /* likewise */
	size_t absorbed;       /* how many of `events` came later */
	/*
	 * No thread appeared while the events were being opened. One that does may or may not have
	 * inherited them, and the kernel does not tell which; the cure is to open them all again.
	 */
	bool settled;
	bool awaits_exec;     /* which enables the events on threads */
	uint64_t reported_ns; /* how much of its CPU time has been counted */
};

/* What each thread gets: `count` of the broker's events, from `first` on. They start disabled. */
struct scope_events {
	struct broker *broker;
	size_t first;
	size_t count;
	uint64_t period;
};

struct scope *scope_create_empty(void);

/* On every thread of `pids` and of their descendants. These two log nothing. */
int scope_create(const struct scope_events *events, const GArray *pids, struct scope **scope);

/* On a process that is about to exec, which enables the events. */
int scope_create_before_exec(const struct scope_events *events, pid_t pid, struct scope **scope);

/* An event for threads that samples nothing. Beside a cgroup's, it tells the targets' CPU time. */
struct broker_event scope_describe_clock(void);

/* Adds events on a cgroup, on each CPU. Logs nothing. */
int scope_add_cgroup(struct scope *scope, const struct scope_events *events, const char *directory);
bool scope_is_on_cgroup(const struct scope *scope);

/* Takes over the events that `other` has on threads. */
void scope_absorb(struct scope *scope, struct scope *other);

void scope_destroy(struct scope *scope);
DEFINE_AUTO_DESTROY(scope)

void scope_enable(struct scope *scope, bool enabled);

/* That of the threads with events, ended or not; or else that of the cgroup. */
uint64_t scope_cpu_time_ns(const struct scope *scope);

/* The threads of `pids` and of their descendants, as a GArray of pid_t. */
GArray *scope_threads(const GArray *pids);
