/* Which counts to read, and where their binaries are: the options that go with INPUT operands. */
#pragma once

#include "binary/debug_search.h"
#include "input/filter.h"

/* Owns all that it points to. */
struct input_options {
	GPtrArray *names; /* the operands, and what the lists hold */
	GPtrArray *lists; /* the files of --inputs-from */
	GPtrArray *binaries;
	struct filter filter;
	struct debug_search debug;
	unsigned int threads;
	bool keep_raw; /* --no-correction */
};

/* With the defaults. */
void input_options_init(struct input_options *options);
void input_options_deinit(struct input_options *options);

/* Each of these is for a struct input_options. The first four decide what the counts add up to. */
extern const struct option_row input_list_options[];
extern const struct option_row input_selection_options[];
extern const struct option_row input_weighing_options[];
extern const struct option_row input_program_options[];
extern const struct option_row input_correction_options[];
extern const struct option_row input_binary_options[];
extern const struct option_row input_thread_options[];

/* For lists of struct option_group. */
#define INPUT_BINARY_GROUPS(options)                             \
	{ "Binaries", input_binary_options, options },           \
		{ "", debug_search_options, &(options)->debug }, \
	{                                                        \
		"", input_thread_options, options                \
	}
#define INPUT_COUNTING_GROUPS(options)                           \
	{ "Selection", input_selection_options, options },       \
		{ "Weighing", input_weighing_options, options }, \
	{                                                        \
		"Bias", input_correction_options, options        \
	}
