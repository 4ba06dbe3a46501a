/* The options of `record` that say what to record. */
#pragma once

#include "cli/options.h"
#include "record/options.h"

struct option_group target_option_group(struct record_options *options);

/* After parsing: whether they name one target. Logs why not. */
int target_options_check(const struct record_options *options);
