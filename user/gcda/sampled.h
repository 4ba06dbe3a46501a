/* All that is kept of one recorded binary. It needs none of the binary's files. */
#pragma once

#include "gcda/routine.h"
#include "gimple/sketch.h"
#include "profile/symbolize.h"

struct sampled {
	GPtrArray *routines;   /* those that ran, and that GCC compiled */
	GHashTable *by_symbol; /* lists of them, by the stem of each of their symbols */
	GHashTable *by_unit;   /* likewise, by each unit that they have code of */
	GHashTable *units;     /* a set of the stems of all, whether they ran or not */
	struct sketch sketch;
	double hottest; /* the count of an anchor */
	GStringChunk *names;
};

struct sampled *sampled_create(const struct binary *binary, const struct symbolizer *symbolizer);
void sampled_destroy(struct sampled *sampled);
DEFINE_AUTO_PTR(sampled)
