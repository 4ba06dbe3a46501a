/*
 * How recorders that share a store tell each other what they are using: a run, a
 * build or a file, each by its name. A claim takes no disk space, and ends with its process.
 */
#pragma once

#include "store/store.h"

/* The descriptor for the calls below. Claims last until it is closed. With -1 they do nothing. */
int lock_open(const struct store *store);

void lock_claim(int fd, const char *name);
void lock_release(int fd, const char *name);

/* Whether it is claimed through any other descriptor. In doubt it is. */
bool lock_is_claimed(int fd, const char *name);
