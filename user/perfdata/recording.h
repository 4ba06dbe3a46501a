/* What the records of one recording add up to, whichever file or pipe they come from. */
#pragma once

#include <xxhash.h>

#include "perfdata/files.h"
#include "perfdata/origin.h"
#include "perfdata/tally.h"

struct recording {
	struct events events;
	struct origin origin;
	struct recorded_files files;
	struct history *history;
	struct kernel_space kernel;
	/* Instead of user space. Unless it is asked for, the events decide at the first sample. */
	bool counts_kernel;
	struct tally *tally;
	struct tally_totals totals;

	/*
	 * In each round perf empties every CPU's buffer once. So when a round ends, nothing can
	 * follow that is older than the newest record of the round before.
	 */
	struct backlog this_round;
	struct backlog last_round;
	uint64_t newest_ns;
	uint64_t last_round_ns;	  /* newest_ns when that round ended */
	uint64_t counted_ns;	  /* likewise for the round before it, which has been counted */
	bool rounds_mean_nothing; /* they are those of one thread of several */

	/* The hash of the kernel's records up to the first sample, which even a cut copy has. */
	XXH128_hash_t beginning;
	bool has_untimed_samples;

	uint64_t samples;
	uint64_t first_sample_ns;
	uint64_t last_sample_ns;
	uint64_t guest_samples;
	uint64_t lost_records;
	uint64_t late_changes; /* that came after samples of their time had been counted */
};

struct recording *recording_create(void);
void recording_destroy(struct recording *recording);
DEFINE_AUTO_PTR(recording)

/* Takes any record but a compressed one. */
bool recording_add(struct recording *recording, struct record record, GError **error);

/* So few that the copies of the deepest stack fit the tally's counters. */
#define MAX_COPIES 1000000U

/* A sample that was taken `copies` times. */
bool recording_add_sample(struct recording *recording, const struct record *record, uint32_t copies,
			  GError **error);

/* Counts the samples that still wait, and judges the events. */
bool recording_finish(struct recording *recording, GError **error);
