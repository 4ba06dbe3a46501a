/* The options of `record` that matter to a service. */
#pragma once

#include "base/option.h"
#include "record/service/options.h"

/* For a struct service_options. */
extern const struct option_row service_option_rows[];
