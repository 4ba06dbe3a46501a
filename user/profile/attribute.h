/* Attributing runs and branches to lines, heads and call targets. */
#pragma once

#include "binary/probes.h"
#include "dwarf/index.h"
#include "profile/flow.h"
#include "profile/profile.h"

/* The counts of a flow must not add up to more than this, which leaves room for any factor. */
#define ATTRIBUTE_MAX_SUM (UINT64_C(1) << 50)

/* One binary, opened in every way that attribution needs. */
struct program {
	struct symbols *symbols;
	struct code *code;
	struct dwarf_index *index;
	struct probes *probes; /* or NULL */
};

struct roster;

/* For the roster's program, and for the compiler that will read the profile. */
struct profile *attribute_flow(struct roster *roster, const struct flow *flow);
