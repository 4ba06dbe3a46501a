#include "bench/session.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sysfs.h"

#define RUNNING_PATIENCE_NS (2 * NS_PER_SECOND)
/* Short, since the parent of a vfork() stays blocked for as long as its child is stopped. */
#define BLOCKED_PATIENCE_NS (20 * NS_PER_MS)
#define RETRY_US 100

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

struct threads {
	unsigned int running;
	unsigned int blocked;
	unsigned int in_kernel; /* those of the blocked that wait for a disk or the like */
};

bool session_check_visible(GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self", NULL);

	return (self && strtol(self, NULL, 10) == getpid()) ||
	       fail_as(error, FAILURE_UNSUPPORTED,
		       "/proc does not show this process, so the commands' processes cannot be "
		       "found. Mount it for this PID namespace.");
}

/* 0 at the end. */
static pid_t next_id(DIR *directory)
{
	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		if (g_ascii_isdigit(entry->d_name[0]))
			return (pid_t)strtol(entry->d_name, NULL, 10);
	}
	return 0;
}

static bool is_member(pid_t pid, pid_t leader)
{
	return pid != leader && getsid(pid) == leader;
}

static bool is_our_child(pid_t pid)
{
	siginfo_t unused;

	return !waitid(P_PID, pid, &unused, WEXITED | WNOHANG | WNOWAIT);
}

void session_signal(pid_t leader, int signal)
{
	g_autoptr(DIR) processes = opendir("/proc");
	bool is_leader = getpid() == leader;

	for (pid_t pid; (pid = next_id(processes));) {
		if (is_member(pid, leader) || (is_leader && is_our_child(pid)))
			kill(pid, signal);
	}
}

/* Threads that have stopped or ended are in neither count. */
static struct threads count_threads(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
	g_autoptr(DIR) tasks = opendir(path);
	struct threads threads = { 0 };

	for (pid_t tid; (tid = next_id(tasks));) {
		g_autofree char *stat = sysfs_text("%s/%d/stat", path, tid);
		const char *name_end = stat ? strrchr(stat, ')') : NULL;

		if (!name_end || !name_end[1])
			continue;
		if (name_end[2] == 'R')
			threads.running++;
		else if (!strchr("TtZX", name_end[2]))
			threads.blocked++;
		threads.in_kernel += name_end[2] == 'D';
	}
	return threads;
}

/* Counts the threads that had not stopped yet. */
static struct threads stop_the_rest(pid_t leader)
{
	g_autoptr(DIR) processes = opendir("/proc");
	struct threads all = { 0 };

	for (pid_t pid; (pid = next_id(processes));) {
		struct threads own =
			is_member(pid, leader) ? count_threads(pid) : (struct threads){ 0 };

		if ((own.running || own.blocked) && !kill(pid, SIGSTOP)) {
			all.running += own.running;
			all.blocked += own.blocked;
		}
	}
	return all;
}

void session_stop(pid_t leader)
{
	uint64_t start_ns = monotonic_ns();

	/* One quiet pass could have missed the child of a process that stopped just then. */
	for (int quiet_passes = 0; quiet_passes < 2;) {
		struct threads left = stop_the_rest(leader);
		uint64_t patience_ns = left.running   ? RUNNING_PATIENCE_NS
				       : left.blocked ? BLOCKED_PATIENCE_NS
						      : 0;

		if (monotonic_ns() - start_ns >= patience_ns) {
			quiet_passes++;
		} else {
			quiet_passes = 0;
			g_usleep(RETRY_US);
		}
	}
}

enum activity session_activity(pid_t leader)
{
	g_autoptr(DIR) processes = opendir("/proc");
	enum activity activity = ACTIVITY_WAITING;

	for (pid_t pid; (pid = next_id(processes));) {
		if (getsid(pid) != leader)
			continue;

		struct threads threads = count_threads(pid);

		if (threads.running > 1)
			return ACTIVITY_PARALLEL;
		if (threads.running || threads.in_kernel)
			activity = ACTIVITY_BUSY;
	}
	return activity;
}
