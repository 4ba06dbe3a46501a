/* The processes that --pid names. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct targets {
	GArray *pids;	/* pid_t: thread groups */
	GArray *pidfds; /* int: of those that have not been seen to end */
};

/* `ids` may also name threads. Logs why it fails. targets_deinit() is due either way. */
int targets_init(struct targets *targets, const GArray *ids);
void targets_deinit(struct targets *targets);

/* A descriptor that becomes readable when another one ends; -1 once all of them have. */
int targets_fd(struct targets *targets);
