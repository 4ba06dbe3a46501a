/*
 * Bringing profiles up to date with the store, and tidying it. Each job gets a child of its own,
 * one at a time, so that neither DWARF nor a long history can stop the recording.
 */
#pragma once

#include "record/service/build_table.h"
#include "record/service/options.h"
#include "store/copies.h"

struct refresh_policy {
	struct retention_limits limits;
	enum copy_right copy_right;
	bool measures_store; /* even without limits */
};

struct refresh_figures {
	uint64_t cpu_time_ns; /* of the children that have ended */
	uint64_t refreshes;
	uint64_t failures;    /* children that crashed, or could not write */
	uint64_t deferred;    /* profiles that had to wait for the budget, at each interval */
	int64_t last_unix_ns; /* of a profile being written; 0 before the first */
	uint64_t store_bytes; /* 0 until it is measured */
	uint64_t removed_parts;
	unsigned int damaged_files;
};

enum refresh_occasion {
	REFRESH_AT_INTERVAL,
	REFRESH_ON_REQUEST,
	REFRESH_AT_END,
};

struct refresher *refresher_create(struct build_table *builds,
				   const struct service_options *options);
void refresher_destroy(struct refresher *refresher);

/* Before any call below. Tidies for the first time, if there is cause. */
void refresher_begin(struct refresher *refresher, const struct refresh_policy *policy);

/*
 * Queues binaries with saved counts that their profiles lack. `earned_ns` is all the CPU time that
 * the budget has granted to children so far, or UINT64_MAX without a budget. At an interval, work
 * waits until the work before it has been paid for.
 */
void refresher_start(struct refresher *refresher, enum refresh_occasion occasion,
		     uint64_t earned_ns);

/* While no child runs: refreshes this one build, whatever the budget. */
void refresher_start_one(struct refresher *refresher, struct recorded_build *build);

/*
 * After a drain: closes the files that no target runs any more, and those of the coldest binaries.
 * Returns false if one must stay open until an interval has ended and refreshed its profile.
 */
bool refresher_release_files(struct refresher *refresher);

/* To poll for input while a child runs; -1 when all is done. */
int refresher_fd(const struct refresher *refresher);

/* Call when that descriptor is readable, and now and then besides. */
void refresher_step(struct refresher *refresher);

struct refresh_figures refresher_figures(const struct refresher *refresher);
