/* A cgroup of the v2 hierarchy. */
#pragma once

#include <stdbool.h>

#include "base/cleanup.h"

struct cgroup {
	char *directory; /* NULL while there is none */
	int fd;		 /* of that directory, or -1 */
};

/* Where the cgroup of that name, as in /proc/PID/cgroup, is mounted; or NULL. */
char *cgroup_directory(const char *name);

/* Leaves it without a directory if that is NULL or does not exist. */
void cgroup_point_at(struct cgroup *cgroup, const char *directory);
bool cgroup_was_removed(const struct cgroup *cgroup);

/* Whether it, or one below it, has a process that our PID namespace does not show. */
bool cgroup_has_hidden_processes(const struct cgroup *cgroup);
