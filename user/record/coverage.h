/* Keeping the targets covered: which kind of scope they get, and when it must be replaced. */
#pragma once

#include "record/cgroup.h"
#include "record/scope.h"

struct recorder;

struct coverage {
	struct cgroup *cgroup; /* NULL if, or once, events go on threads instead */
	uint64_t cpus_signature;
	bool holds_us; /* the target is a cgroup that we run in */
	/* At the last drain. */
	uint64_t machine_busy_ns;
	uint64_t daemon_ns;
	unsigned int attempts_to_settle;
	/* The run's figures when a cgroup was last in use. */
	uint64_t exits_before;
	uint64_t samples_before;
	bool warned_of_short_threads;
};

/* Before the broker starts. Returns the cgroups of its mandate. */
const char *coverage_choose(struct recorder *recorder);

/* Since the last call; and only while there are events for each CPU. */
bool coverage_cpus_have_changed(struct coverage *coverage);

/* New, disabled events on all that is now a target. Logs nothing. */
int coverage_open_scope(struct recorder *recorder, uint64_t period, struct scope **scope);

/* Adds events on the threads of more processes. Returns false if it takes a new scope instead. */
bool coverage_extend(struct recorder *recorder, const GArray *pids);

/* The targets' CPU time since the last call. */
uint64_t coverage_take_cpu_time_ns(struct recorder *recorder);

/* After a drain: whether the scope misses something that a new one would not. */
bool coverage_wants_new_scope(struct recorder *recorder);

/* Warns, once, if threads are too short for the events that they inherit. */
void coverage_check_short_threads(struct recorder *recorder);
