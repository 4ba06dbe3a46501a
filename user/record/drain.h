/* Emptying the kernel table into the table of builds: from (file id, offset) to (build id, offset).
 */
#pragma once

#include "record/sample/file_table.h"
#include "record/sample/meter.h"
#include "record/service/build_table.h"

/* Counts of a file that is not open yet. */
struct waiting_slot {
	struct table_slot slot;
	uint64_t period;
};

struct drain {
	const struct sampler *sampler;
	struct file_table *files;
	struct build_table *builds;
	struct meter *meter;
	struct totals *totals;
	int64_t last_unix_ns;	    /* when the table was last flipped */
	uint64_t unassigned_cpu_ns; /* of drains that had no sample, and of `waiting` */
	GArray *waiting;	    /* struct waiting_slot */
};

/* The table's counts were sampled at `pace`. Logs why it fails. */
int drain_table(struct drain *drain, struct pace pace, bool is_last);
