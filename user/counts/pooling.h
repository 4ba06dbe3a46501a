/* How far to trust sparsely sampled counts beside dense ones. docs/architecture.md has the method.
 */
#pragma once

#include "counts/counts.h"
#include "counts/fixed_point.h"

struct weight {
	const struct stratum *stratum;
	double factor;
	fixed_point fixed_factor;
};

/*
 * `weights`, a GArray of struct weight, give each stratum the share of its CPU time. This lowers
 * those of sparse strata, as far as their counts differ from the denser ones' by chance alone.
 */
void pooling_temper(GArray *weights);
