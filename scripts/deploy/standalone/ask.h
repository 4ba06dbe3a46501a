/*
 * The archives' program is static, and so cannot load the libraries of the system that it finds
 * itself on. The files of this folder replace what would, mostly by asking a program of that
 * system.
 */
#pragma once

#include "base/error.h"

/*
 * Runs a command, and gives what it printed without the space around it. The caller frees that.
 * `complaint` is for its standard error, and may be NULL. Fails only if it cannot be started.
 */
bool ask(const char *const *command, char *const *environment, char **answer, char **complaint,
	 GError **error);
