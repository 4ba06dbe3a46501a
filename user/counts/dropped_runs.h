/* What the user is told of runs that cannot have happened, and so were dropped. */
#pragma once

#include "base/error.h"
#include "base/listener.h"

/*
 * Tells the share, from 0 to 1, unless it is negligible. Fails if it is most of them, since the
 * rest is then no better. `what` follows "5% of the runs", and gives the cause and the remedy. A
 * failure reads on from `name`.
 */
bool dropped_runs_tell(const char *name, double share, const char *what,
		       const struct listener *listener, GError **error);
