/* The cgroup that --cgroup or --unit names, which may be removed and created anew at any time. */
#pragma once

#include "base/error.h"
#include "record/target/cgroup.h"

struct cgroup_target {
	struct cgroup cgroup; /* the present one */
	char *title;	      /* for messages */
	char *start;	      /* where the search begins: its own directory, or the hierarchy's */
	char *unit;	      /* with its suffix; NULL for --cgroup */
	unsigned int quiet_updates; /* those without a hint */
	int watch_fd;		    /* becomes readable when it may have come or gone; may be -1 */
};

bool cgroup_target_from_path(const char *path, struct cgroup_target **target, GError **error);
bool cgroup_target_from_unit(const char *name, struct cgroup_target **target, GError **error);
void cgroup_target_destroy(struct cgroup_target *target);

/* Points `cgroup` at the present one, if any. Returns whether that is a change. */
bool cgroup_target_update(struct cgroup_target *target);
