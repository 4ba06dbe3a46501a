/* The options of `record` that matter to a service. */
#pragma once

#include "cli/options.h"
#include "record/service/options.h"

/* Also sets the defaults, and takes what a service manager has put into the environment. */
struct option_group service_option_group(struct service_options *options);
