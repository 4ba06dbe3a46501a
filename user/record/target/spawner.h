/*
 * A process that starts children for the recorder, once that has given up its privilege, left its
 * directory and changed its signals and limits. They find all as the first run of the command did.
 */
#pragma once

#include "base/cleanup.h"
#include "record/broker/privilege.h"

struct spawner;

/* Runs in each child, and does not return. The recorder has the other end of `socket`. */
typedef void spawned_function(int socket, const void *context);

/* Forks it. It runs as `user`, and does nothing but what the two calls below ask. */
bool spawner_create(const struct user *user, spawned_function *function, const void *context,
		    struct spawner **result, GError **error);
void spawner_destroy(struct spawner *spawner);

/* As fork_with_socket(): the child is the caller's own, to wait for. */
bool spawner_fork(struct spawner *spawner, pid_t *child, int *socket, GError **error);

/* For the latest child, which may run as another user than the recorder. */
void spawner_signal(struct spawner *spawner, int signal);
