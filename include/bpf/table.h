/*
 * The kernel table, as both BPF and the recorder see it.
 *
 * There are two buffers. BPF writes to the active one while the recorder reads and clears the
 * other. A buffer holds one slice per CPU, so BPF needs neither locks nor atomics.
 */
#pragma once

#include <linux/types.h>

#define TABLE_BUFFERS 2

/*
 * A place says where an instruction lies, whichever process ran it: the id of a file (see
 * file_table.h) above an offset in that file. The id 0 has only the stand-ins below.
 */
#define PLACE_OFFSET_BITS 40
#define PLACE_OFFSET_MASK ((1ULL << PLACE_OFFSET_BITS) - 1)

enum stand_in {
	PLACE_NONE,	 /* no branch: the sample is an instruction pointer */
	PLACE_KERNEL,	 /* anywhere outside user space */
	PLACE_GUEST,	 /* anywhere in a KVM guest */
	PLACE_VOID,	 /* the sample has not a single usable branch */
	PLACE_GENERATED, /* this and the rest are in user space */
	PLACE_VDSO,	 /* and the kernel's other pages of user code */
	PLACE_EXCLUDED,	 /* a file that the user does not want counted */
	PLACE_UNKNOWN,	 /* its mapping was changing, or gone */
	PLACE_NO_ID,	 /* a file for which no id was free */
};

/* All stand-ins lie below this. No code runs in the first page, so they also mix with addresses. */
#define PLACE_STAND_INS 4096ULL

/* A slot's `run`: what followed the branch. */
#define TABLE_RUN_EMPTY 0   /* the slot is free */
#define TABLE_RUN_SAMPLE 1  /* the sample ends here; each sample has exactly one such entry */
#define TABLE_RUN_UNKNOWN 2 /* the next entry cannot be reached by running straight on */
#define TABLE_RUN_BASE 3    /* plus the distance from `to` to the next taken branch */
#define TABLE_RUN_MAX_BYTES (1U << 24)

/* The `run` of a branch to `to`, whose successor leaves from `next`. Either may be a stand-in. */
static inline __attribute__((always_inline)) __u32 sample_run(__u64 to, __u64 next)
{
	if (to < PLACE_STAND_INS || next - to >= TABLE_RUN_MAX_BYTES)
		return TABLE_RUN_UNKNOWN;
	return TABLE_RUN_BASE + (next - to);
}

struct table_slot {
	__u64 from;
	__u64 to;
	__u32 run;
	__u32 count[2];
	__u32 mispredicts;
};
_Static_assert(sizeof(struct table_slot) == 32, "two slots fill a cache line");

struct table_header {
	__u64 samples;
	__u64 busy_ns; /* spent in the program */
	__u64 lost;    /* branches that found no free slot */
	__u32 used_slots;
	__u32 drain_requested;
	__u64 padding[4];
};
_Static_assert(sizeof(struct table_header) == 64, "slots start on a cache line");

struct table_slice {
	struct table_header header;
	struct table_slot slots[];
};

/* Fixed before a program is loaded. */
struct table_config {
	__u32 slots; /* per slice; a power of two */
};
