/* inotify as a hint to look again. A user may run out of instances, so callers also look unasked.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/inotify.h>
#include <unistd.h>

static inline int watch_create(void)
{
	return inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

/* Discards the waiting events. Returns whether there were any. */
static inline bool watch_take(int fd)
{
	char events[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];

	return read(fd, events, sizeof(events)) > 0;
}
