/* Times and numbers, as people type them. Messages name `option`. */
#pragma once

#include <stdint.h>

#include "base/option.h"

/* Sets a uint64_t. Seconds, or with units: 0.5, 250ms, 90s, 5min, 1h30m, 7d. */
option_setter parse_duration_ns;

/* Likewise, but a unit is required: where older data is dropped, 30 must not mean 30 seconds. */
option_setter parse_age_ns;

/* A number within the bounds. It may end in `unit`, such as "%" or "Hz", or in k or M. */
bool parse_number(const char *option, const char *text, const char *unit, double least, double most,
		  double *result, GError **error);

/* Likewise, and whole. */
bool parse_whole_number(const char *option, const char *text, uint64_t least, uint64_t most,
			uint64_t *result, GError **error);
