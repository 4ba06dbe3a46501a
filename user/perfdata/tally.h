/*
 * Counting samples as the kernel table does: by raw address, which takes one probe for a branch.
 * Only a flush looks up mappings, once for each distinct entry.
 */
#pragma once

#include "perfdata/backlog.h"
#include "perfdata/history.h"
#include "perfdata/kernel_space.h"

/* Where the entries led: branches, or addresses. */
struct tally_totals {
	uint64_t in_files;
	uint64_t other_mode; /* the kernel, or user space if the kernel is counted */
	uint64_t generated;  /* and the vDSO */
	uint64_t unmapped;
	bool used_any_process; /* some address was found only there */

	/* Of the pairs of neighbouring branches, where the program ran from one to the other. */
	uint64_t runs;
	uint64_t impossible_runs; /* that go backwards, or further than any code does */
};

/* All three must outlive it. */
struct tally *tally_create(const struct events *events, const struct history *history,
			   struct tally_totals *totals);
void tally_destroy(struct tally *tally);

/* Before the first sample: they are all of the kernel. `kernel` must outlive the tally too. */
void tally_count_kernel(struct tally *tally, const struct kernel_space *kernel);

/* A backlog_consumer, whose context is the tally. */
void tally_sample(const struct held_sample *sample, void *context);

/* Moves the counts to the recorded files and the totals, and lets go of the history's views. */
void tally_flush(struct tally *tally);
