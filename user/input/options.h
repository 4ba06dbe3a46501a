/* Which counts to read, and where their binaries are: the options that go with INPUT operands. */
#pragma once

#include "binary/debug_search.h"
#include "input/search.h"

/* Owns all that it points to. */
struct reading {
	char **inputs;	    /* NULL if there are none */
	char **binaries;    /* likewise */
	char **input_lists; /* likewise: the files of --inputs-from */
	size_t input_count; /* for appending */
	struct filter filter;
	struct debug_search debug;
	unsigned int threads;
	bool keep_raw; /* --no-correction */
};

/* With the defaults. */
void reading_init(struct reading *reading);
void reading_deinit(struct reading *reading);

/* `reading` is a struct reading. */
int reading_take_input(void *reading, char *operand);

struct reading_option {
	const char *name; /* as on the command line, without the dashes */
	int (*take)(struct reading *reading, const char *value); /* logs why it fails */
	bool affects_sums;
};

/* NULL if there is none of that name. */
const struct reading_option *reading_find_option(const char *name);

/* It points into `reading`. */
struct inputs reading_inputs(const struct reading *reading);

/* One summed struct counts per build id, as inputs_sum() gives them. Logs why it fails. */
int reading_sum(const struct reading *reading, GPtrArray **sums);
