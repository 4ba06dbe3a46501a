/* The status files in a store: one for each run, and a copy of the latest. */
#pragma once

#include <jansson.h>

#include "store/store.h"

/* Fails if LATEST_STATUS is the user's own file. `shown` names the root in the message. */
bool statuses_check(const struct store *store, const char *shown, GError **error);

/* The keys of `status` begin with "run" and "state", by which that check knows it. */
bool statuses_write(const struct store *store, const char *shown, const json_t *status,
		    GError **error);

/* NULL if it is missing or damaged. The caller releases it. */
json_t *statuses_read_latest(const struct store *store);

/* Visits each that can be read. A run may come twice. */
void statuses_visit(const struct store *store, void (*visit)(void *context, json_t *status),
		    void *context);
