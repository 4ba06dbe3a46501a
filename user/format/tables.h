/* What the binary formats of LLVM and GCC have in common: numbered names, and a summary. */
#pragma once

#include "profile/profile.h"

struct name_table {
	GPtrArray *names; /* every name in the profile, ordered */
	GHashTable *indexes;
};

/* `profile` outlives the result. `with_targets` adds the names that are only called. */
struct name_table *name_table_create(const struct profile *profile, bool with_targets);
void name_table_destroy(struct name_table *table);
DEFINE_AUTO_PTR(name_table)

uint32_t name_table_index(const struct name_table *table, const char *name);

#define SUMMARY_CUTOFFS 16

/* The hottest `lines` lines, of at least `min_count` each, hold `millionths` of the sum. */
struct cutoff {
	uint32_t millionths;
	uint64_t min_count;
	uint64_t lines;
};

/* Compilers take their thresholds for hot and cold from this. */
struct summary {
	uint64_t sum; /* of all lines, inlined ones too */
	uint64_t largest_count;
	uint64_t largest_head;
	uint64_t lines;
	uint64_t functions;
	struct cutoff cutoffs[SUMMARY_CUTOFFS];
};

struct summary summary_compute(const struct profile *profile);
