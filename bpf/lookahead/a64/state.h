/* The machine's state on A64. */
#pragma once

#define CODE_TAIL_BYTES 0 /* instructions are aligned, so none crosses a line */

#include "../copies.h"
#include "bpf/a64_traits.h"
#include "bpf/walk.h"

#define INSTRUCTION_BYTES 4
#define GENERAL_REGISTERS 32 /* with sp */
#define VECTOR_REGISTERS 32
#define PREDICATE_REGISTERS 16
/* Advanced SIMD uses two lanes of a vector. SVE may use more, and is followed up to four. */
#define VECTOR_LANES 4
#define VECTOR_BYTES 32
/* The verifier wants a mask as the proof that a lane exists. */
#define LANE_MASK 255

/* From the kernel's table of system calls. */
#define CALL_GETTIMEOFDAY 169
#define CALL_CLOCK_GETTIME 113

/* A register is a 64-bit lane, or several in a row. */
enum lane { /* NOLINT(cert-int09-c): vectors leave gaps */
	LANE_X0,
	LANE_X1,
	LANE_X8 = 8,
	LANE_X16 = 16,
	LANE_X17,
	LANE_LINK = 30,
	LANE_SP,
	LANE_ZERO,	   /* a vector. It stands in for xzr as a source */
	LANE_DISCARD = 36, /* and this as a destination */
	LANE_IP,	   /* the start of the current instruction */
	LANE_THREAD_POINTER,
	LANE_ADDRESS,	/* of the current access */
	LANE_MEMORY,	/* a vector */
	LANE_TEMP = 44, /* a vector */

	/* BPF cannot read those from here on, so they start unknown. */
	LANE_FIRST_UNKNOWN = 104,
	LANE_UNKNOWN = LANE_FIRST_UNKNOWN, /* a vector that stays so */
	LANE_P0 =
		112, /* a predicate is known only if it selects a vector's first bytes: how many */
	LANE_V0 = 128,
	LANE_COUNT = LANE_V0 + VECTOR_REGISTERS * VECTOR_LANES,
};

/* In the order of NZCV. */
enum flag {
	FLAG_OVERFLOW = 1,
	FLAG_CARRY = 2,
	FLAG_ZERO = 4,
	FLAG_NEGATIVE = 8,
	FLAGS_ALL = 15,
};

#define NZCV_SHIFT 28

enum access_action {
	ACCESS_STORE,
	ACCESS_LOAD_GENERAL,
	ACCESS_LOAD_SIGNED_TO_8,
	ACCESS_LOAD_SIGNED_TO_4,
	ACCESS_LOAD_VECTOR,  /* clears the rest of the register */
	ACCESS_LOAD_ELEMENT, /* keeps the rest of its 16 bytes */
	ACCESS_LOAD_REPLICATED,
};

#define ACCESS_MOST_REGISTERS 4

/* What a load or store has yet to do: move registers to or from memory, in turn, at LANE_ADDRESS.
 */
struct access {
	__u32 lanes;  /* a byte for each register, from the lowest byte on */
	__u32 count;  /* of registers; 0 if the instruction has no access */
	__u32 size;   /* of each, in bytes */
	__u32 action; /* enum access_action */
	__u32 extent; /* the element's first byte in its register; or the bytes that copies of it
			 fill */
};

/*
 * The two operands of a vector instruction, in two lanes each. The first becomes the result. A bit
 * is unknown if its twin in PLANE_DOUBT is set, so moving bits is the same work in both planes.
 */
enum plane {
	PLANE_BITS,
	PLANE_DOUBT,
	PLANES,
};

struct workbench {
	__u64 planes[PLANES][4];
};

struct machine {
	__u64 bits[LANE_MASK + 1];
	__u8 unknown[LANE_MASK + 1];
	__u32 flags;
	__u32 unknown_flags;
	__u32 branch_limit;
	__u32 answers_clock_calls; /* it has sent the vDSO to the kernel for the time */
	struct a64_traits traits;
	__u64 scalable_bytes;	/* the length of an SVE vector; 0 if it is not known */
	__u64 checked_features; /* what chkfeat finds enabled: bit 0 for a guarded control stack */
	/* What the last exclusive load marked. The size is 0 if the mark may be gone. */
	__u64 exclusive_address;
	__u64 exclusive_size;
	struct access access;
	struct workbench bench;
	struct memory memory;
	struct code code;
	struct walk walk;
};

/* Each instruction is decoded as it runs, so there is nothing to forget. */
INLINE void forget_decoded_ahead(struct machine *m)
{
}
