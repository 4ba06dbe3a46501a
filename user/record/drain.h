/* Emptying the kernel table into the ledger: from (image, address) to (build id, file offset). */
#pragma once

#include "record/ledger.h"
#include "record/sampler.h"
#include "record/sideband.h"
#include "record/totals.h"

struct drain {
	const struct sampler *sampler;
	struct sideband *sideband;
	struct tracker *tracker;
	struct ledger *ledger;
	struct totals *totals;
	int64_t last_unix_ns;	    /* when the table was last flipped */
	uint64_t unassigned_cpu_ns; /* of drains that had no sample */
	bool has_outsiders; /* events have been on a cgroup, where not everyone is a target */
	unsigned int outsider_images; /* at the last drain */
};

/* The table's counts were sampled at `period`, in `cpu_time_ns`. Logs why it fails. */
int drain_table(struct drain *drain, uint64_t period, uint64_t cpu_time_ns);
