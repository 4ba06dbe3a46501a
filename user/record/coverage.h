/* Keeping the targets covered: which kind of scope they get, and when it must be replaced. */
#pragma once

#include "record/cgroup.h"
#include "record/scope.h"

struct recorder;

struct coverage {
	struct cgroup *cgroup; /* NULL if, or once, events go on threads instead */
	unsigned int attempts_to_settle;
	/* The run's figures when a cgroup was last in use. */
	uint64_t exits_before;
	uint64_t samples_before;
	bool warned_of_short_threads;
};

/* Before the broker starts, which must be given the cgroup. */
void coverage_choose(struct recorder *recorder);

/* New, disabled events on all that is now a target. Logs nothing. */
int coverage_open_scope(struct recorder *recorder, uint64_t period, struct scope **scope);

/* After a drain: whether the scope misses something that a new one would not. */
bool coverage_wants_new_scope(struct recorder *recorder);

/* Warns, once, if threads are too short for the events that they inherit. */
void coverage_check_short_threads(struct recorder *recorder);
