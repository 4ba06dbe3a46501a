/* The match of a profile with new binaries, as `diff` shows it. */
#pragma once

#include "diff/diff.h"

json_t *match_to_json(const struct diff *diff);
void match_print(GString *out, const json_t *match, bool has_probes, size_t top);

/* Whether its "lines_percent" is only an upper bound. */
bool match_is_unknown(const json_t *match);

/* Whether much of the profile is for binaries that were not given. */
bool match_is_partial(const json_t *match);
