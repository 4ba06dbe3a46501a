/* Emptying the kernel table into that of builds, from (file id, offset) to (build id, offset). */
#pragma once

#include "record/sample/sampling.h"
#include "record/service/build_table.h"

/* Counts of a file that is not open yet. */
struct waiting_slot {
	struct table_slot slot;
	uint64_t period;
};

struct drain {
	struct sampling *sampling;
	struct build_table *builds;
	int64_t last_unix_ns;	    /* when the table was last flipped */
	uint64_t unassigned_cpu_ns; /* of drains that had no sample, and of `waiting` */
	GArray *waiting;	    /* struct waiting_slot */
};

/* The table's counts were sampled at the rate's present pace. */
bool drain_table(struct drain *drain, bool is_last, GError **error);
