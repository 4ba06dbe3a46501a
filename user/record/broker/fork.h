/* A child process that its parent can talk to. */
#pragma once

#include <sys/types.h>

/* As fork(2), and each side gets its end of a packet socket. Logs why it fails, with -errno. */
pid_t fork_with_socket(int *socket);
