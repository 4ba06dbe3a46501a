/* Finishing what a killed recorder left in the current directory. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Holds a file for each run that may have open parts. limits.h says what is in it. */
#define RUNS_DIRECTORY ".runs"

/* Notes that the run, which must be claimed already, is under way. False if that fails. */
bool recovery_note_run(const char *run_name);
void recovery_forget_run(const char *run_name);

/* Whether a run was noted whose recorder is gone. Cheap. */
bool recovery_is_due(void);

/* Seals such runs' parts, and removes temporaries. Adds to `damaged`, as store_sum() does. */
void recovery_run(GHashTable *damaged);
