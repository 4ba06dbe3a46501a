/* The result of `diff`, as the JSON of docs/checking.md. Every view is made from that. */
#pragma once

#include <jansson.h>

#include "format/profile_file.h"
#include "input/options.h"
#include "profile/outline.h"

struct diff_thresholds {
	double min_similarity_percent; /* 0 asks for nothing */
	double min_match_percent;
};

/* `options` name one or two operands. The caller releases the result, which is diff_to_json()'s. */
bool diff_operands(const struct input_options *options, struct diff_thresholds thresholds,
		   const struct listener *listener, json_t **result, GError **error);

struct diff_side {
	const char *path;
	bool is_counts;		   /* `file` was made from counts */
	struct profile_file *file; /* NULL on the new side, if there is only a binary */
	const GPtrArray *builds;   /* struct build, if `is_counts` */
	const json_t *manifest;	   /* of a profile file, if it has one; or NULL */
};

struct diff {
	struct diff_side old;
	struct diff_side new;
	const struct outline *outline; /* of the new binaries; NULL if there are none */
	const GPtrArray *binary_paths;
	struct diff_thresholds thresholds;
};

/* Restores hashed names, and frees both profiles if there are two. The rows of "functions" are
 * packed: see json_row_at(). The caller releases the result. */
json_t *diff_to_json(const struct diff *diff);

/* For a terminal, with at most `top` rows in each table. */
GString *diff_to_text(const json_t *diff, size_t top);
