/* What the commands that read counts share: their INPUT operands, and options that go with those.
 */
#pragma once

#include "binary/debug_search.h"
#include "cli/options.h"
#include "counts/inputs.h"

/* Owns all that it points to. */
struct reading {
	char **inputs;	    /* NULL if there are none */
	char **binaries;    /* likewise */
	size_t input_count; /* for appending */
	struct filter filter;
	struct debug_search debug;
	unsigned int threads;
};

/* With the defaults. */
void reading_init(struct reading *reading);
void reading_deinit(struct reading *reading);

/* For struct command_line, with a struct reading as its context. */
int reading_take_input(void *reading, char *operand);

/* --binary, --debug-file, --debug-dir and --threads. */
struct option_group reading_binary_options(struct reading *reading);

/* --since, --label, --half-life, --weight and the like, which reading_sum() applies. */
struct option_group reading_selection_options(struct reading *reading);

/* --threads alone. */
struct option_group reading_thread_options(struct reading *reading);

/* --inputs-from. */
struct option_group reading_input_options(struct reading *reading);

/* It points into `reading`. */
struct inputs reading_inputs(const struct reading *reading);

/* One summed struct counts per build id, as inputs_sum() gives them. Logs why it fails. */
int reading_sum(const struct reading *reading, GPtrArray **sums);
