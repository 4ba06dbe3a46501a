/*
 * The broker: the one process that keeps privilege while we record.
 *
 * It opens perf events of a few kinds that were fixed before it started, and opens the targets'
 * ELF files and their debug files read-only. It parses nothing of a target's, and ends when its
 * client does.
 */
#pragma once

#include <linux/perf_event.h>

#include "process/mapped_file.h"

struct broker;

/* In place of a cgroup's directory. */
#define BROKER_WHOLE_MACHINE "machine"

struct broker_event {
	struct perf_event_attr attr;
	int program_fd; /* the BPF program to attach, or -1 */
};

/* Which of the fixed events to open, where, and the little that the client may change. */
struct event_request {
	uint32_t index;
	pid_t tid; /* 0 is the broker itself */
	int cpu;   /* -1 is any */
	bool enable_on_exec;
	uint64_t period;
};

/* All that the broker will ever do on request, besides opening the targets' files. */
struct broker_mandate {
	const struct broker_event *events;
	size_t event_count;
	int command_pidfd;   /* the one process that it may signal, or -1 */
	bool on_threads;     /* whether it may open events on threads other than its own */
	const char *cgroups; /* a pattern for the directories that it may open events on, or NULL */
	const char *program; /* the one whose processes it may list, or NULL */
};

/* Forks the broker. The caller may then drop its own privilege. Logs why it fails. */
int broker_start(const struct broker_mandate *mandate, struct broker **broker);
void broker_destroy(struct broker *broker);
DEFINE_AUTO_DESTROY(broker)

/*
 * A stalled file system can hang the broker. After this call, or while a signal to stop is pending,
 * a broker that takes seconds to answer is given up, and all requests fail from then on.
 */
void broker_lose_patience(struct broker *broker);

/* As when it is killed for lack of memory. Not when it was given up. */
bool broker_has_died(const struct broker *broker);

/* These return a descriptor or -errno. A cgroup's `directory` takes the place of the tid. */
int broker_open_event(struct broker *broker, const struct event_request *request);
int broker_open_cgroup_event(struct broker *broker, const struct event_request *request,
			     const char *directory);

/* The processes that run the mandate's program, as a GArray of pid_t. */
GArray *broker_find_program(struct broker *broker);

/* The command may run as another user than the recorder. */
void broker_signal_command(struct broker *broker, int signal);

struct process_access broker_process_access(struct broker *broker);

uint64_t broker_cpu_time_ns(const struct broker *broker);

/* perf_event_open(2), for use while still privileged. Returns a descriptor or -errno. */
int perf_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu);
