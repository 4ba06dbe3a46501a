/* The values of --since and --until. docs/exporting.md lists the forms. */
#pragma once

#include "input/filter.h"

/*
 * Neither the clock, the locale nor the time zone has a say. A date alone is the start of that day,
 * or with `is_end` the start of the next.
 */
bool parse_time_bound(const char *option, const char *text, bool is_end, struct time_bound *moment,
		      GError **error);
