/* The options that the commands that read counts share. library_run() takes them with NULL. */
#pragma once

#include "cli/options.h"
#include "input/options.h"

/* --binary, --debug-file, --debug-dir and --threads. */
struct option_group reading_binary_options(struct reading *reading);

/* --since, --until, --label and --cpu-model, which reading_sum() applies. */
struct option_group reading_selection_options(struct reading *reading);

/* --half-life and the weights, likewise. */
struct option_group reading_weighing_options(struct reading *reading);

/* --no-correction. */
struct option_group reading_correction_options(struct reading *reading);

/* --threads alone. */
struct option_group reading_thread_options(struct reading *reading);

/* --inputs-from. */
struct option_group reading_input_options(struct reading *reading);
