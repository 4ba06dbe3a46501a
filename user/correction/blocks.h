/* The basic blocks that walks saw, and the unseen ones nearby through which flow may have gone. */
#pragma once

#include "correction/runtime.h"
#include "correction/sightings.h"

#define NO_BLOCK UINT32_MAX
#define UNREACHABLE UINT32_MAX

/* A call ends a block. */
struct basic_block {
	uint64_t first;
	struct instruction last;
	double count; /* raw; 0 if it is unseen */

	/* Indices, or NO_BLOCK. After a call, `next` is where that returns to, if it does. */
	uint32_t next;
	uint32_t target; /* of a direct jump or call */

	uint32_t first_jump; /* these two select the jumps from `last` */
	uint32_t jump_count;
	double fallen; /* the counts of the two ways on from `last`, by which its odds are fair */
	double taken;
	double returned; /* the count of returns to `first` from the call before it */

	uint32_t distance; /* in blocks to seen code, without entering a call; or UNREACHABLE */
	uint8_t returning; /* enum returning, of the call that ends it */
	bool is_called;
	bool has_returned; /* a call of it was seen to return */
};

/* A GArray of struct basic_block, ordered by address. */
GArray *blocks_find(const struct sightings *sightings, const struct binary *binary);

/* The index of the block that starts at the address, or NO_BLOCK. */
uint32_t blocks_index(const GArray *blocks, uint64_t elf_vaddr);
