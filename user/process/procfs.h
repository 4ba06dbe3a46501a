/* What /proc tells anyone about a process. A process may vanish at any moment, so nothing logs. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct process_state {
	pid_t parent;
	unsigned int threads; /* a leader that has exited still counts */
	bool leader_exited;
	bool is_kernel_thread;
};

int procfs_state(pid_t pid, struct process_state *state);

/* Whether any thread still runs. */
bool process_state_is_alive(const struct process_state *state);

/* The process that the thread belongs to, or a negative errno. */
pid_t procfs_thread_group(pid_t tid);

/* Appends to `tids`, a GArray of pid_t. */
void procfs_threads(pid_t pid, GArray *tids);

/* `roots` and all their descendants, each once, apart from this process and its own. */
GArray *procfs_family(const GArray *roots);
