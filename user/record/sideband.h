/* The kernel's reports of the targets' forks, execs, mappings and exits, fed to the tracker. */
#pragma once

#include "broker/broker.h"
#include "process/tracker.h"

struct sideband;

/* The two events that the broker must offer, in this order. */
#define SIDEBAND_EVENTS 2
void sideband_describe_events(struct broker_event events[SIDEBAND_EVENTS]);

/* `first_event` is their index at the broker. Logs why it fails. */
int sideband_create(struct broker *broker, uint32_t first_event, struct tracker *tracker,
		    struct sideband **sideband);
void sideband_destroy(struct sideband *sideband);
DEFINE_AUTO_DESTROY(sideband)

/* Follows the thread and all that it starts from now on. Logs nothing. */
int sideband_follow(struct sideband *sideband, pid_t tid);

/* To undo the calls of sideband_follow() that come between these two. */
size_t sideband_follow_mark(const struct sideband *sideband);
void sideband_unfollow(struct sideband *sideband, size_t mark);

/* Follows whatever runs in a cgroup, or in none for NULL, in place of the last. Logs nothing. */
int sideband_follow_cgroup(struct sideband *sideband, const char *directory);

/* Frees the descriptors of followed threads that have nothing more to report. */
void sideband_forget_ended(struct sideband *sideband);

/* Becomes readable when there are reports. */
int sideband_fd(const struct sideband *sideband);

/* Gives the tracker everything that happened before this call. */
void sideband_read(struct sideband *sideband);

/* How many reports the kernel has dropped for want of room. */
uint64_t sideband_lost(const struct sideband *sideband);
