/* The targets' processes, each with its images: from (pid, time) to an address space. */
#pragma once

#include "process/filter.h"
#include "process/space.h"

/* `command` is the one child of ours that may be a target, or 0. */
struct tracker *tracker_create(const struct process_access *access, struct filter *filter,
			       pid_t command);
void tracker_destroy(struct tracker *tracker);
DEFINE_AUTO_DESTROY(tracker)

/* What the kernel reports, in order of time. A report that comes twice does no harm. */
void tracker_fork(struct tracker *tracker, pid_t parent, pid_t child, uint64_t time_ns);
void tracker_exec(struct tracker *tracker, pid_t pid, uint64_t time_ns);
void tracker_map(struct tracker *tracker, const struct mapping_report *report, uint64_t time_ns);
void tracker_thread_exit(struct tracker *tracker, pid_t pid, pid_t tid, uint64_t time_ns);
uint64_t tracker_thread_exits(const struct tracker *tracker);

/* Whether what ran as `pid` at that time was a target. It opens none of its files. */
bool tracker_is_target(struct tracker *tracker, pid_t pid, uint64_t time_ns);

/* Whether the process that now has this pid is one whose changes are reported. */
bool tracker_follows(const struct tracker *tracker, pid_t pid);

/* Reads the mappings that a running process already has, unless they are known. */
int tracker_snapshot(struct tracker *tracker, pid_t pid);

/* The same for one that was sampled, and started at that time. Reports must be read afterwards. */
void tracker_meet(struct tracker *tracker, pid_t pid, uint64_t started_ns);

/* Reads every process again, because reports were lost. */
void tracker_recover(struct tracker *tracker);

/* Whether a lost report may have changed what an address meant, within that window. */
bool tracker_was_blind(const struct tracker *tracker, const struct time_window *window);

/*
 * The space of the process that had `pid` from the window's start, at its end; or NULL. `*ended`
 * tells whether it had ended by the last tracker_mark(), in which case the next sweep frees it.
 */
const struct space *tracker_find(struct tracker *tracker, pid_t pid, const struct time_window *life,
				 bool *ended);

/* Whether enough has changed since the last mark that a drain should not wait. */
bool tracker_wants_drain(const struct tracker *tracker);

/* A drain goes: mark, flip, count, sweep. The sweep forgets what had ended before the flip. */
void tracker_mark(struct tracker *tracker);
void tracker_sweep(struct tracker *tracker);

/* The targets that still run, as a GArray of pid_t. */
GArray *tracker_live_pids(struct tracker *tracker);
