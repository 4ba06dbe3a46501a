/*
 * Pseudo-probes name each function, and GNU's tools keep them in a file that they strip. A project
 * that strips its programs must not ship those names because of our flags.
 */
#pragma once

#include "base/listener.h"
#include "toolchain/invocation.h"

/* If this process strips files, makes it remove their probes too. */
void stripping_meet(struct newborn *newborn);

/* Removes the probes from what a command has just linked with -s. */
void stripping_finish_link(const struct invocation *invocation, const struct listener *listener);
