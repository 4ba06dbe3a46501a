/* The one model of a report: the JSON object of docs/checking.md, which every view reads. */
#pragma once

#include <jansson.h>

#include "correction/correction.h"
#include "input/build.h"

struct model;

/*
 * Analyses the binaries of `sums`, a list of struct counts that outlives the result. `named` has
 * the struct build of each, or is empty if their files are to be looked for.
 */
struct model *model_create(const struct input *input, const GPtrArray *sums,
			   const GPtrArray *named);
void model_destroy(struct model *model);
DEFINE_AUTO_PTR(model)

/* What was done about the bias of one of those sums. */
struct correction model_correction(const struct model *model, const struct counts *counts);

/* Marks the functions that `typed` names best. Fails, with near names, if there are none. */
bool model_choose_function(struct model *model, const char *typed, GError **error);

struct model_options {
	size_t listings;  /* how many of the hottest functions get source, besides the chosen */
	size_t max_sites; /* of each list of branches */
	const GPtrArray *source_directories; /* NULL reads no source */
	bool has_void_walks;		     /* so many that no counts from look-ahead are enough */
};

/* Adds "binaries", "functions", "chosen", "branches" and "indirect" to `report`. */
void model_describe(const struct model *model, const struct model_options *options, json_t *report);
