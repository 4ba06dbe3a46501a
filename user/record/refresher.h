/*
 * Bringing profiles up to date with the store. Each binary gets a child of its own, one at a time,
 * under limits of memory and time, so that no DWARF can stop the recording.
 */
#pragma once

#include "format/export.h"
#include "record/ledger.h"

/* The child finds the binary here, and writes a JSON object to standard output. */
#define REFRESH_BINARY_FD 3
/* These two are open if the files were found in the target's root. */
#define REFRESH_DEBUG_FD 4
#define REFRESH_SUPPLEMENT_FD 5

struct refresher *refresher_create(struct ledger *ledger, const struct export_options *options);
void refresher_destroy(struct refresher *refresher);

/* Queues every binary with saved counts that its profile lacks. `last` ends the run. */
void refresher_start(struct refresher *refresher, bool last);

/* Fails, and logs why, if a file error kept a profile from being brought up to date. */
int refresher_check_written(struct refresher *refresher);

/* To poll for input while a child runs; -1 when all is done. */
int refresher_fd(const struct refresher *refresher);

/* Call when that descriptor is readable, and now and then besides. */
void refresher_step(struct refresher *refresher);

/* From now on, each refresher_step() calls `hook`: the last refresh has no other loop. */
void refresher_on_step(struct refresher *refresher, void (*hook)(void *context), void *context);

/* Of the children that have ended. */
uint64_t refresher_cpu_time_ns(const struct refresher *refresher);
