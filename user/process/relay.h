/* Standing in for a child: the signals that would end us go to it instead. */
#pragma once

#include <sys/types.h>

#include "base/cleanup.h"

/* With a `child` of 0, signals are only noted. The newest relay holds until it is destroyed. */
struct relay *relay_create(pid_t child);
void relay_destroy(struct relay *relay);
DEFINE_AUTO_PTR(relay)

/* The last signal that any relay has caught, or 0. */
int relay_caught(void);

/* Ends this process as waitpid() says that another ended, if by a signal. Else gives the status. */
int relay_exit_like(int wait_status);
