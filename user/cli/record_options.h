/* The options of `record`: what to record, how to sample it, and what a service needs. */
#pragma once

#include "base/option.h"
#include "record/recorder.h"

/* For a struct record_options. */
extern const struct option_row target_option_rows[];

/* Appends pids, separated by commas or white space, to a GArray * of pid_t. */
option_setter parse_pids;

/* After parsing: whether they name one target. */
bool target_options_check(const struct target_options *options, GError **error);

/* For a struct sampling_options. */
extern const struct option_row sampling_option_rows[];

/* After parsing: whether they go together. */
bool sampling_options_check(const struct sampling_options *options, GError **error);

/* For a struct service_options. */
extern const struct option_row service_option_rows[];
