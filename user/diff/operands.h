/* From the two operands of `diff` to what is compared: profiles, and the new binaries. */
#pragma once

#include <jansson.h>

#include "input/options.h"

struct diff_thresholds {
	double min_similarity_percent; /* 0 asks for nothing */
	double min_match_percent;
};

/* `options` name one or two operands. The caller releases the result, which is diff_to_json()'s. */
bool diff_operands(const struct input_options *options, struct diff_thresholds thresholds,
		   const struct listener *listener, json_t **result, GError **error);
