/* A cgroup of the v2 hierarchy to sample on. Nothing here logs. */
#pragma once

#include <stdbool.h>

#include "base/cleanup.h"

struct cgroup {
	char *directory; /* NULL while there is none; BROKER_WHOLE_MACHINE for the machine */
	int fd;		 /* of that directory, or -1 */
	char *name;	 /* as in /proc/PID/cgroup; known only to cgroup_around() */
};

/* Where the cgroup of that name, as in /proc/PID/cgroup, is mounted; or NULL. */
char *cgroup_directory(const char *name);

/* One that has no directory yet, or else stands for the whole machine. */
struct cgroup *cgroup_create(bool whole_machine);

/* Leaves it without a directory if that is NULL or does not exist. */
void cgroup_point_at(struct cgroup *cgroup, const char *directory);
bool cgroup_was_removed(const struct cgroup *cgroup);

/* Those in it or below it that our PID namespace shows, as a GArray of pid_t. */
GArray *cgroup_processes(const struct cgroup *cgroup);

/*
 * The first process's cgroup, if it holds all of `pids` and their descendants, few other
 * processes, and is not the machine's root. Otherwise NULL.
 */
struct cgroup *cgroup_around(const GArray *pids);
void cgroup_destroy(struct cgroup *cgroup);
DEFINE_AUTO_DESTROY(cgroup)

/* Whether each of `pids` that still runs is in it, or below it. */
bool cgroup_holds(const struct cgroup *cgroup, const GArray *pids);
