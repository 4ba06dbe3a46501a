/*
 * Bringing profiles up to date with the store, and tidying it. Each job gets a child of its own,
 * one at a time, so that neither DWARF nor a long history can stop the recording.
 */
#pragma once

#include "export/export.h"
#include "record/service/build_table.h"
#include "record/service/child.h"
#include "store/copies.h"

enum {
	REFRESH_BINARY_FD = CHILD_FIRST_FD,
	/* These two are open if the files were found in the target's root. */
	REFRESH_DEBUG_FD,
	REFRESH_SUPPLEMENT_FD,
};

/* The child's arguments. One that tidies gets only the first three. */
enum {
	REFRESH_KEEP_NS = 1,
	REFRESH_MAX_BYTES,
	REFRESH_RUN_NAME,
	REFRESH_BUILD_ID,
	REFRESH_BINARY_PATH,
	REFRESH_FORMAT,
	REFRESH_GCC_VERSION,
	REFRESH_COPY_RIGHT,
	REFRESH_DEBUG_PATH,
	REFRESH_SUPPLEMENT_PATH,
	REFRESH_ARGUMENTS /* then pairs of --debug-file or --debug-dir, and a path */
};

struct refresh_policy {
	struct retention_limits limits;
	enum copy_right copy_right;
	bool measures_store; /* even without limits */
};

struct refresh_figures {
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
				   const struct export_options *options);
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

/*
 * After a drain: closes the files that no target runs any more, and those of the coldest binaries.
 * Returns false if one must stay open until an interval has ended and refreshed its profile.
 */
bool refresher_release_files(struct refresher *refresher);

/* Fails, and logs why, if a file error kept a profile from being brought up to date. */
int refresher_check_written(struct refresher *refresher);

/* To poll for input while a child runs; -1 when all is done. */
int refresher_fd(const struct refresher *refresher);

/* Call when that descriptor is readable, and now and then besides. */
void refresher_step(struct refresher *refresher);

/* From now on, each refresher_step() calls `hook`: the last refresh has no other loop. */
void refresher_on_step(struct refresher *refresher, void (*hook)(void *context), void *context);

/* Of the children that have ended. */
uint64_t refresher_cpu_time_ns(const struct refresher *refresher);

struct refresh_figures refresher_figures(const struct refresher *refresher);
