/* All that `export` is asked for, by a command line or through the library. */
#pragma once

#include "export/export.h"

/* Owns all that it points to. */
struct export_request {
	struct input_options input;
	struct export_options options;
	char *manifest;		 /* NULL for none */
	bool manifest_is_chosen; /* or else it goes beside the profile */
};

/* With the defaults. */
void export_request_init(struct export_request *request);
void export_request_deinit(struct export_request *request);

/* Each is for a struct export_request. */
extern const struct option_row export_release_options[];
extern const struct option_row export_output_options[];

/* For lists of struct option_group. -o, which is no part of a request, comes between the two. */
#define EXPORT_INPUT_GROUPS(request)                                                              \
	{ "Inputs", input_list_options, &(request)->input },                                      \
		INPUT_COUNTING_GROUPS(&(request)->input), INPUT_BINARY_GROUPS(&(request)->input), \
		{ "Releases", input_program_options, &(request)->input },                         \
	{                                                                                         \
		"", export_release_options, request                                               \
	}
#define EXPORT_OUTPUT_GROUPS(request)                       \
	{ "", export_format_options, &(request)->options }, \
	{                                                   \
		"", export_output_options, request          \
	}

/* `options`, with what follows from those of the input. */
struct export_options export_options_for(const struct input_options *input,
					 struct export_options options);

/* Whether there is an input, and the options go together. Fails with FAILURE_USAGE. */
bool export_request_check(const struct export_request *request, GError **error);

/*
 * Makes the profile, and writes it with its manifest. `output` is as for spgo_write(). `*input` is
 * read now if it is NULL, and is the caller's either way.
 */
bool export_request_run(const struct export_request *request, const char *output,
			const struct listener *listener, struct input **input, GError **error);
