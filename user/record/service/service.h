/* All that a recording shows of itself: saved counts, refreshed profiles, status and metrics. */
#pragma once

#include <poll.h>

#include "record/options.h"

#define SERVICE_FDS 2

struct service;
struct recorder;

/* While still privileged. Logs why it fails. */
int service_create(struct recorder *recorder, struct service **service);
void service_destroy(struct service *service);

/* Once sampling runs, or waits for its target. */
void service_start(struct service *service);

/* Fills in what to poll for, and then takes the result. */
void service_watch(const struct service *service, struct pollfd watched[SERVICE_FDS]);
void service_react(struct service *service, const struct pollfd watched[SERVICE_FDS]);

/* About once a second. */
void service_tick(struct service *service);

/* After the drain that ends an interval. `on_request` means that SIGUSR1 ended it. */
void service_end_interval(struct service *service, bool on_request);

/* After the last drain: saves, and starts the last refresh. */
void service_stop(struct service *service);

/* After that refresh. Fails, and logs why, if anything of the run has not been written. */
int service_finish(struct service *service);
