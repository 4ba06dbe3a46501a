/* The options of `record` that say what to record. */
#pragma once

#include "base/option.h"
#include "record/options.h"

/* For a struct record_options. */
extern const struct option_row target_option_rows[];

/* Appends pids, separated by commas or white space, to a GArray * of pid_t. */
option_setter parse_pids;

/* After parsing: whether they name one target. */
bool target_options_check(const struct target_options *options, GError **error);
