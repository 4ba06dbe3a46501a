/* All that a recording shows of itself: saved counts, refreshed profiles, status and metrics. */
#pragma once

#include <poll.h>

#include "record/sample/sampling.h"
#include "record/service/build_table.h"
#include "record/service/goal_state.h"
#include "record/service/options.h"

#define SERVICE_FDS 2

struct service;

/* While still privileged. The store is the current directory, from service_start() on. */
bool service_create(const struct service_options *options, struct sampling *sampling,
		    struct service **result, GError **error);
void service_destroy(struct service *service);

/* After privilege is dropped: whether the store is ours to write. `shown` names it. */
bool service_check_store(const struct service *service, const char *shown, GError **error);

/* Where drains put their counts. */
struct build_table *service_builds(struct service *service);

/* Once sampling runs, or waits for its target. */
void service_start(struct service *service);

/* Fills in what to poll for, and then takes the result. */
void service_watch(const struct service *service, struct pollfd watched[SERVICE_FDS]);
void service_react(struct service *service, const struct pollfd watched[SERVICE_FDS]);

/* About once a second. Fails if the store has been removed. */
bool service_tick(struct service *service, GError **error);

/* After a drain, and before the rate is decided: adds its children's cost to the totals. */
void service_count_cost(struct service *service);

/* After that. False if a file must stay open until an interval has ended. */
bool service_release_files(struct service *service);

/* After the drain that ends an interval. `on_request` means that SIGUSR1 ended it. */
void service_end_interval(struct service *service, bool on_request);

/* Shows `goal`, which must outlive its use, in every status from now on. */
void service_show_goal(struct service *service, const struct goal_state *goal);

/* After a drain: saves the counts and the status, but refreshes no profile. False if saving fails.
 */
bool service_save(struct service *service);

/* See subject_choose(). */
struct recorded_build *service_subject(const struct service *service);

/* After a save: starts to write this build's profile, unless a refresh is under way. */
void service_try_profile(struct service *service, struct recorded_build *build);
bool service_is_refreshing(const struct service *service);

/*
 * After the last drain: saves, and starts the last refresh. `command_goes_on` says that a launched
 * command outlasts the recording, and the service with it.
 */
bool service_stop(struct service *service, bool command_goes_on, GError **error);

/* Takes that refresh a step further. Returns what to poll before the next, or -1 at its end. */
int service_continue_stopping(struct service *service);

/* After that refresh. Fails if anything else of the run has not been written. */
bool service_finish(struct service *service, bool command_goes_on, GError **error);

/* Writes the status again, if the goal has changed since the end. */
void service_amend_status(struct service *service);

/* The store's absolute path. */
const char *service_directory(const struct service *service);
