/*
 * The processes of a session, apart from its leader. A process group would not do, since programs
 * such as timeout and ninja make groups of their own.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Fails unless /proc shows this process's own PID namespace. */
bool session_check_visible(GError **error);

/* If the caller is the leader, its children get the signal too, whichever session they are in. */
void session_signal(pid_t leader, int signal);

/* Returns once each thread has stopped, or has been stuck in the kernel for a while. */
void session_stop(pid_t leader);

/* A thread that waits for a CPU counts as busy, and so does one that fills a cold disk cache. */
enum activity {
	ACTIVITY_WAITING,
	ACTIVITY_BUSY,
	ACTIVITY_PARALLEL, /* several threads of one process want a CPU */
};

/* At this moment, and including the leader, for which the others may be waiting. */
enum activity session_activity(pid_t leader);
