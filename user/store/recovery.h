/* Noting the runs that are under way, and finishing what a killed recorder left. */
#pragma once

#include "store/store.h"

/* The run must be claimed already (lock.h). False if that fails. */
bool recovery_note_run(const struct store *store, const char *run_name);
void recovery_forget_run(const struct store *store, const char *run_name);

/* The names of the noted runs whose recorder is alive, or else gone. The caller frees the array. */
GPtrArray *recovery_list_runs(const struct store *store, bool alive);

/* Whether a run was noted whose recorder is gone. Cheap. */
bool recovery_is_due(const struct store *store);

/* Seals such runs' parts, and removes temporaries. Damaged files are noted. */
void recovery_run(const struct store *store);
