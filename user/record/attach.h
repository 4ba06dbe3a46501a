/* Taking hold of the targets: at the start, and whenever more turn up. */
#pragma once

#include <stdbool.h>

struct recorder;

/* Starts following and sampling what exists so far. Logs why it fails. */
int attach_start(struct recorder *recorder);

/* Logs why events could not be opened, and returns `error`. */
int attach_explain_failure(const struct recorder *recorder, int error);

/*
 * Takes in the targets that have turned up, if it is time to look. Returns whether the scope must
 * be replaced to cover them.
 */
bool attach_newcomers(struct recorder *recorder);

/* Before a drain: makes up for a CPU that has come online unwatched. Returns the same. */
bool attach_new_cpus(struct recorder *recorder);
