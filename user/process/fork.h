/* A child process that its parent can talk to. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* As fork(2), and each side gets its end of a packet socket. */
bool fork_with_socket(pid_t *child, int *socket, GError **error);
