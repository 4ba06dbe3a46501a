/* Whether a build that ended well did what it was wrapped for. */
#pragma once

#include "toolchain/ledger.h"

struct outcome {
	unsigned int units; /* source files, crates and Go's packages */
	double coverage;    /* the share of the profile that they cover; NAN if unknown */
};

/* `supply` is NULL for a build to record. It tells what was done, also before it fails. */
bool outcome_judge(const struct ledger *ledger, const struct supply *supply,
		   const struct listener *listener, struct outcome *outcome, GError **error);

/* Whether any code was compiled with optimization, without which no profile has an effect. */
bool outcome_check_optimized(const struct ledger *ledger, GError **error);

/* As in "failed with exit status 2". The caller frees it. */
char *outcome_describe_failure(const struct ledger *ledger);
