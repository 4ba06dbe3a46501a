/* What counts must satisfy to be stored. The writer and the reader apply the same rules. */
#pragma once

#include "counts/counts.h"

/* docs/formats.md lists these. */
#define MAX_FILE_BYTES (512U << 20)
#define MAX_METADATA_BYTES (256U << 20) /* decompressed */
#define MAX_BODY_BYTES (1024U << 20)	/* decompressed */
#define MAX_STRING_BYTES 16384U
#define MAX_BUILD_ID_DIGITS 128U
#define MAX_SEGMENTS 4096U
#define MAX_LABELS 256U
#define MAX_PARTS (1U << 23)
#define MAX_STRATA 4096U
#define MAX_EDGES (1U << 25)   /* over all strata */
#define MAX_TOTAL (1ULL << 62) /* of samples, of edge counts and of cpu_time_wraps */

/* Over all strata. Each sticks at UINT64_MAX. */
struct counts_totals {
	uint64_t samples;
	uint64_t edge_counts;
	uint64_t cpu_time_wraps;
	uint64_t edges;
};

struct counts_totals counts_totals(const struct counts *counts);

/* Lower-case hex, and so safe as the name of a directory. */
bool build_id_is_valid(const char *build_id);

/* Whether the edge has one of the shapes that counts.h lists for that source. */
bool edge_is_valid(const struct edge *edge, enum source source);

/* The first rule that the counts break, as a clause; NULL if none. Parts are not compared. */
const char *counts_flaw(const struct counts *counts);
