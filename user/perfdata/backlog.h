/*
 * Samples that wait for the mappings of their time, which may come later in the recording. What
 * does not fit in memory waits in a temporary file.
 */
#pragma once

#include "perfdata/events.h"

#define BRANCH_MISPREDICTED (1ULL << 63)

/* The most that AArch64 has. Code on x86-64 lies higher only if a program puts it there. */
#define ADDRESS_BITS 52
#define ADDRESS_MASK ((1ULL << ADDRESS_BITS) - 1)

/*
 * Addresses, or the stand-ins of table.h. An instruction pointer is a branch from PLACE_NONE. If
 * the kernel is counted, they are the low bits of its addresses.
 */
struct held_branch {
	uint64_t from_and_flag;
	uint64_t to;
};

#define EVENT_INDEX_BITS 12

struct held_sample {
	uint64_t time_ns;
	uint32_t pid;
	uint32_t event_index : EVENT_INDEX_BITS;
	uint32_t band : BAND_BITS;
	uint32_t depth : 12; /* a record has room for no more */
	uint32_t copies[HALVES];
	struct held_branch branches[]; /* newest first */
};

struct backlog {
	uint8_t *buffer;
	size_t capacity;
	size_t used;
	int spill_fd;
	GArray *spilled_sizes; /* size_t, of each buffer in the file */
};

void backlog_init(struct backlog *backlog);
void backlog_deinit(struct backlog *backlog);

/* Leaves out a sample without a usable branch. */
bool backlog_add(struct backlog *backlog, const struct sample *sample,
		 const uint32_t copies[HALVES], GError **error);

/* Hands over every sample, in no particular order, and leaves the backlog empty. */
typedef void backlog_consumer(const struct held_sample *sample, void *context);
bool backlog_consume(struct backlog *backlog, backlog_consumer *consumer, void *context,
		     GError **error);
