/* The one model of a report: the JSON object of docs/checking.md, which every view reads. */
#pragma once

#include <jansson.h>

#include "correction/correction.h"
#include "input/build.h"
#include "report/usage.h"
#include "verdict/standing.h"

struct model;

/* What to analyse. All of it outlives the model. */
struct model_scope {
	const GPtrArray *sums; /* struct counts */
	const GPtrArray
		*named; /* the struct build of each; empty if their files are to be looked for */
	const struct links *links;
	const struct counts *judged;
	bool reads_source;
};

struct model *model_create(const struct input *input, const struct model_scope *scope);
void model_destroy(struct model *model);
DEFINE_AUTO_PTR(model)

/* What the analysis found out about a build, besides its counts. */
struct build_facts {
	struct correction correction;
	double share_without_split_units;
	struct toolchain toolchain;
};

struct build_facts model_facts_of_judged(const struct model *model);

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
