/* What a walk has copied of the target's data and code. memory.h and code.h work on these. */
#pragma once

#include "platform.h"

#define DATA_LINE_BYTES 64
#define DATA_LINES 128
#define DATA_SLOTS 1024
#define REGIONS 16
#define CODE_LINE_BYTES 128
#define CODE_LINES 64
/* Leaves room for a decoder to add a small number to an era, and so to compare both at once. */
#define CODE_ERA_STEP 2048

/* Serves as both load cache and store buffer. */
struct data_line {
	__u64 tag; /* see line_tag() */
	__u64 unknown;
	__u16 slot;
	__u8 is_dirty;
	__u8 region_flags;
	__u32 padding;
	__u8 bytes[DATA_LINE_BYTES + 8]; /* any byte can start an 8-byte access */
};

struct memory {
	__u64 mappings_may_change; /* then `regions` is not to be trusted */
	__u32 region_count;
	__u32 line_count; /* keeps rising when lines are reused */
	/* Spans the stores that were too large to follow. */
	__u64 forgotten_start;
	__u64 forgotten_end;
	struct region regions[REGIONS];
	__u8 slots[DATA_SLOTS] __attribute__((aligned(8))); /* a hash table of indexes in `lines` */
	struct data_line lines[DATA_LINES];		    /* line 0 stays empty */
};

struct code_line {
	__u64 start;
	__u64 era;
	__u64 size; /* of what could be read */
	__u8 bytes[CODE_LINE_BYTES + CODE_TAIL_BYTES];
};

/* Lines of another era are stale, and so is whatever was decoded from them. */
struct code {
	__u64 era;
	__u32 may_be_patched;
	struct code_line lines[CODE_LINES];
};

/* Forgets all lines, without touching them. */
INLINE void code_forget(struct code *code)
{
	code->era += CODE_ERA_STEP;
}

/* The last address of the line. No tag is 0, which marks an empty entry. */
INLINE __u64 line_tag(__u64 address)
{
	return address | (DATA_LINE_BYTES - 1);
}
