/* The one model of a report: the JSON object of docs/checking.md, which every view reads. */
#pragma once

#include <jansson.h>

#include "binary/binary.h"
#include "correction/correction.h"

struct model;

/* Sets `*binary` to the file of `counts`, with its debug files, or logs why not. */
typedef int binary_finder(void *context, const struct counts *counts, struct binary **binary);

/* Analyses the binaries of `sums`, a list of struct counts that outlives the result. */
struct model *model_create(const GPtrArray *sums, binary_finder *find, void *context, bool keep_raw,
			   unsigned int threads);
void model_destroy(struct model *model);
DEFINE_AUTO_DESTROY(model)

/* What was done about the bias of one of those sums. */
struct correction model_correction(const struct model *model, const struct counts *counts);

/* Marks the functions that `typed` names best. Logs, with near names, if there are none. */
int model_choose_function(struct model *model, const char *typed);

struct model_options {
	size_t listings;  /* how many of the hottest functions get source, besides the chosen */
	size_t max_sites; /* of each list of branches */
	const GPtrArray *source_directories; /* NULL reads no source */
	bool has_void_walks;		     /* so many that no counts from look-ahead are enough */
};

/* Adds "binaries", "functions", "chosen", "branches" and "indirect" to `report`. */
void model_describe(const struct model *model, const struct model_options *options, json_t *report);
