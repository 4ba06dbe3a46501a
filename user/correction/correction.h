/* Finding and removing the bias of look-ahead's counts. docs/architecture.md gives the method. */
#pragma once

#include <math.h>

#include "binary/binary.h"
#include "counts/weigh.h"

/* Up to this imbalance, counts are left as they are. */
#define MAX_IMBALANCE 0.005

enum correction_state {
	CORRECTION_NOT_APPLICABLE, /* no counts are from look-ahead */
	CORRECTION_UNCHECKED,	   /* the code that ran is not at hand */
	CORRECTION_NOT_NEEDED,
	CORRECTION_APPLIED,
	CORRECTION_DECLINED, /* needed, but turned off */
	CORRECTION_FAILED,   /* needed, but no flow fits the counts */
};

struct correction {
	enum correction_state state;
	double imbalance; /* of the raw counts, from 0 to 1; NAN if it was not measured */
};

#define NO_CORRECTION ((struct correction){ CORRECTION_NOT_APPLICABLE, NAN })

/*
 * As counts_weigh() of both halves, but with look-ahead's counts corrected if they need it, unless
 * `keep_raw` is set. Their total stays about the same. `binary` and `correction` may be NULL. The
 * result is the same on every machine. A kernel module keeps only the counts that lie in its code.
 */
struct weighted_edges *correction_weigh(const struct counts *counts, const struct binary *binary,
					bool keep_raw, const struct listener *listener,
					struct correction *correction);

/* What correction_weigh() would say, if its fit succeeds, without the fit's time and memory. */
struct correction correction_foresee(const struct counts *counts, const struct binary *binary);

/* As in a report's JSON; NULL for CORRECTION_NOT_APPLICABLE. */
const char *correction_name(enum correction_state state);

static inline bool correction_leaves_bias(const struct correction *correction)
{
	return correction->state == CORRECTION_DECLINED || correction->state == CORRECTION_FAILED;
}
