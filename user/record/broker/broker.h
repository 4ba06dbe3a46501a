/*
 * The broker: the one process that keeps privilege while we record.
 *
 * It opens perf events of a few kinds that were fixed before it started, and opens the targets'
 * ELF files and their debug files read-only. It parses nothing of a target's, and ends when its
 * client does.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#include "base/cleanup.h"
#include "base/error.h"

struct broker;

/* In place of a pid. */
#define BROKER_ITSELF (-1)

struct broker_event {
	struct perf_event_attr attr;
	int program_fd; /* the BPF program to attach */
};

/* Which of the fixed events to open, where, and the little that the client may change. */
struct event_request {
	uint32_t index;
	int cpu;
	uint64_t period;
};

/* The ways from a process to a file that it has mapped. */
enum file_route {
	ROUTE_MAPPING, /* finds a deleted file too, but takes CAP_CHECKPOINT_RESTORE */
	ROUTE_PATH,    /* in the process's root directory */
	ROUTE_PROGRAM, /* the file that the process executed */
};

struct file_location {
	enum file_route route;
	pid_t pid;
	uint64_t start; /* of the mapping */
	uint64_t end;
	uint64_t inode;
};

/* All that the broker will ever do on request, besides opening the targets' files. */
struct broker_mandate {
	const struct broker_event *events;
	size_t event_count;
	int command_pidfd;   /* the one process that it may signal, or -1 */
	const char *program; /* the one whose processes it may list, or NULL */
};

/* Forks the broker. The caller may then drop its own privilege. */
bool broker_start(const struct broker_mandate *mandate, struct broker **result, GError **error);
void broker_destroy(struct broker *broker);
DEFINE_AUTO_PTR(broker)

/*
 * A stalled file system can hang the broker. After this call, or while a signal to stop is pending,
 * a broker that takes seconds to answer is given up, and all requests fail from then on.
 */
void broker_lose_patience(struct broker *broker);

/* As when it is killed for lack of memory. Not when it was given up. */
bool broker_has_died(const struct broker *broker);

/* These three return a descriptor or -errno. */
int broker_open_event(struct broker *broker, const struct event_request *request);

/*
 * Gives any ELF file that is there, which need not be the one that was mapped. Fails with -ENOEXEC
 * if the file has the inode number but is not ELF.
 */
int broker_open_file(struct broker *broker, const struct file_location *location, const char *path);

/* By its path in the process's root directory. */
int broker_open_debug_file(struct broker *broker, pid_t pid, const char *path);

/* The mandate's program without links in its path, or NULL if it is gone. The caller frees it. */
char *broker_resolve_program(struct broker *broker);

/* The processes that run the mandate's program, as a GArray of pid_t. */
GArray *broker_find_program(struct broker *broker);

/* The command may run as another user than the recorder. */
void broker_signal_command(struct broker *broker, int signal);

uint64_t broker_cpu_time_ns(const struct broker *broker);

/* perf_event_open(2), for use while still privileged. Returns a descriptor or -errno. */
int perf_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu);
