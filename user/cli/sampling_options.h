/* The options of `record` that choose the source and the rate. */
#pragma once

#include "base/option.h"
#include "record/sample/options.h"

/* For a struct sampling_options. */
extern const struct option_row sampling_option_rows[];

/* After parsing: whether they go together. */
bool sampling_options_check(const struct sampling_options *options, GError **error);
