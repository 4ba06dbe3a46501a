/* What the commands that read counts share: their INPUT operands, and options that go with those.
 */
#pragma once

#include "binary/debug_search.h"
#include "cli/options.h"

/* Owns all that it points to. */
struct reading {
	char **inputs;	 /* NULL if there are none */
	char **binaries; /* likewise */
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

/* --since, --until, --label, --cpu-model, --half-life and --weight, which reading_sum() applies. */
struct option_group reading_selection_options(struct reading *reading);

/* One summed struct counts per build id, as inputs_read() gives them. Logs why it fails. */
int reading_sum(const struct reading *reading, GPtrArray **sums);
