/* What the user asked of a long-running recorder. */
#pragma once

#include <stdint.h>

struct service_options {
	uint64_t interval_ns;
};
