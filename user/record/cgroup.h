/* A cgroup of the v2 hierarchy to sample on. Nothing here logs. */
#pragma once

#include <stdbool.h>

#include "base/cleanup.h"

struct cgroup {
	int fd;
	char *name; /* as in /proc/PID/cgroup */
};

/*
 * The first process's cgroup, if it holds all of `pids` and their descendants, few other
 * processes, and is not the machine's root. Otherwise NULL.
 */
struct cgroup *cgroup_around(const GArray *pids);
void cgroup_destroy(struct cgroup *cgroup);

/* Whether each of `pids` that still runs is in it, or below it. */
bool cgroup_holds(const struct cgroup *cgroup, const GArray *pids);
