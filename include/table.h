/*
 * The kernel table, as both BPF and the recorder see it.
 *
 * There are two buffers. BPF writes to the active one while the recorder reads and clears the
 * other. A buffer holds one slice per CPU, so BPF needs neither locks nor atomics.
 */
#pragma once

#include <linux/types.h>

#define TABLE_BUFFERS 2

/* User addresses fit in 47 bits, unless a program asks for more under five-level paging. */
#define TABLE_ADDRESS_BITS 48
#define TABLE_ADDRESS_MASK ((1ULL << TABLE_ADDRESS_BITS) - 1)
#define TABLE_USER_START 4096ULL
#define TABLE_USER_LIMIT (1ULL << 47)

/* Stand-ins for addresses. No code runs in the first page. */
#define TABLE_ADDRESS_NONE 0	  /* no branch: the sample is an instruction pointer */
#define TABLE_ADDRESS_GENERATED 1 /* anywhere in generated code */
#define TABLE_ADDRESS_KERNEL 2	  /* anywhere outside user space */
#define TABLE_ADDRESS_GUEST 3	  /* anywhere in a KVM guest */
#define TABLE_ADDRESS_VOID 4	  /* the sample has not a single usable branch */

/* A slot's `run`: what followed the branch. */
#define TABLE_RUN_EMPTY 0   /* the slot is free */
#define TABLE_RUN_SAMPLE 1  /* the sample ends here; each sample has exactly one such entry */
#define TABLE_RUN_UNKNOWN 2 /* the next entry cannot be reached by running straight on */
#define TABLE_RUN_BASE 3    /* plus the distance from `to` to the next taken branch */
#define TABLE_RUN_MAX_BYTES (1U << 24)

/* The `run` of a branch to `to`, whose successor leaves from `next`. Either may be a stand-in. */
static inline __attribute__((always_inline)) __u32 sample_run(__u64 to, __u64 next)
{
	if (to < TABLE_USER_START || next - to >= TABLE_RUN_MAX_BYTES)
		return TABLE_RUN_UNKNOWN;
	return TABLE_RUN_BASE + (next - to);
}

/* The image id is split over the two addresses' spare bits, so that two slots share a cache line.
 */
struct table_slot {
	__u64 from_and_image;
	__u64 to_and_image;
	__u32 run;
	__u32 count[2];
	__u32 mispredicts;
};
_Static_assert(sizeof(struct table_slot) == 32, "two slots fill a cache line");

enum table_loss {
	TABLE_LOSS_FULL,     /* branches that found no free slot */
	TABLE_LOSS_NO_IMAGE, /* samples of a process that got no image id */
	TABLE_LOSSES,
};

struct table_header {
	__u64 samples;
	__u64 first_sample_ns; /* CLOCK_MONOTONIC */
	__u64 last_sample_ns;
	__u64 busy_ns; /* spent in the program */
	__u64 lost[TABLE_LOSSES];
	__u32 used_slots;
	__u32 drain_requested;
	__u64 padding;
};
_Static_assert(sizeof(struct table_header) == 64, "slots start on a cache line");

struct table_slice {
	struct table_header header;
	struct table_slot slots[];
};

/* A process between two execs. */
struct image_key {
	__u64 start_time_ns;
	__u64 exec_generation;
	__u32 tgid; /* in the root PID namespace */
	__u32 padding;
};
_Static_assert(sizeof(struct image_key) == 24, "no implicit padding");

#define IMAGE_CAPACITY 8192
#define IMAGE_GENERATED_RANGES 4

struct address_range {
	__u64 start;
	__u64 size;
};

struct image {
	__u32 id;
	__u32 pid; /* in the recorder's PID namespace */
	__u64 first_sample_ns;
	/* Set by the recorder; unused ones come last and have size 0. */
	struct address_range generated[IMAGE_GENERATED_RANGES];
	__u64 is_outsider; /* likewise: it only shares a cgroup with the targets */
};
_Static_assert(sizeof(struct image) == 88, "no implicit padding");

/* Fixed before a program is loaded. */
struct table_config {
	__u32 slots;	     /* per slice; a power of two */
	__u32 pid_namespace; /* the inode number of the recorder's; 0 for the root namespace */
};
_Static_assert(sizeof(struct table_config) == 8, "no implicit padding");
