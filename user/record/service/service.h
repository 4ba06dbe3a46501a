/* All that a recording shows of itself: saved counts, refreshed profiles, status and metrics. */
#pragma once

#include <poll.h>

#include "record/options.h"

#define PUBLISHER_FDS 2

struct publisher;
struct recorder;

/* While still privileged. Logs why it fails. */
int publisher_create(struct recorder *recorder, struct publisher **publisher);
void publisher_destroy(struct publisher *publisher);

/* Once sampling runs, or waits for its target. */
void publisher_start(struct publisher *publisher);

/* Fills in what to poll for, and then takes the result. */
void publisher_watch(const struct publisher *publisher, struct pollfd watched[PUBLISHER_FDS]);
void publisher_react(struct publisher *publisher, const struct pollfd watched[PUBLISHER_FDS]);

/* About once a second. */
void publisher_tick(struct publisher *publisher);

/* After the drain that ends an interval. `on_request` means that SIGUSR1 ended it. */
void publisher_end_interval(struct publisher *publisher, bool on_request);

/* After the last drain: saves, and starts the last refresh. */
void publisher_stop(struct publisher *publisher);

/* After that refresh. Fails, and logs why, if anything of the run has not been written. */
int publisher_finish(struct publisher *publisher);
