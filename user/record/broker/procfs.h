/* What /proc tells anyone about a process. A process may vanish at any moment. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define PROCFS_ROOT_PID_NAMESPACE 0xeffffffcU

struct process_state {
	pid_t parent;
	uint64_t start_ticks; /* which tells it from an earlier process with its pid */
	unsigned int threads; /* a leader that has exited still counts */
	bool leader_exited;
	bool is_kernel_thread;
};

/* Whether /proc numbers processes as our own PID namespace does. */
bool procfs_is_ours(void);

/* The inode number of our PID namespace, or 0. */
uint32_t procfs_pid_namespace(void);

/* Every process, as a GArray of pid_t. */
GArray *procfs_processes(void);

/* Of all CPUs, since the machine started. */
uint64_t procfs_context_switches(void);

int procfs_state(pid_t pid, struct process_state *state);

/* Whether any thread still runs. */
bool process_state_is_alive(const struct process_state *state);

/* The process that the thread belongs to, or a negative errno. */
pid_t procfs_thread_group(pid_t tid);

/* Appends to `tids`, a GArray of pid_t. */
void procfs_threads(pid_t pid, GArray *tids);

/* `roots` and all their descendants, each once, apart from this process and its own. */
GArray *procfs_family(const GArray *roots);
