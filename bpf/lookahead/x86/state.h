/* The machine's state on x86-64. */
#pragma once

#define CODE_TAIL_BYTES 16 /* a line's last instruction may reach 14 bytes into the next */

#include "../copies.h"
#include "bpf/walk.h"
#include "expand.h"

#define CODE_BLOCK_BITS 9
#define CODE_BLOCKS (1 << CODE_BLOCK_BITS)
#define CODE_OPS CODE_ERA_STEP
/* The verifier wants a mask as the proof that a lane exists. */
#define LANE_MASK 511

/* From the kernel's table of system calls. */
#define CALL_GETTIMEOFDAY 96
#define CALL_CLOCK_GETTIME 228

struct code_block {
	__u64 start;
	__u64 era_and_place; /* their sum */
};

/* What this walk has decoded. */
struct decoded {
	__u32 op_count;
	/* The decoder's state. Here it takes no stack, and the verifier does not track it. */
	__u64 offset;
	struct operands operands;
	struct code_block blocks[CODE_BLOCKS];
	struct micro_op ops[CODE_OPS] __attribute__((aligned(16))); /* the first is OP_FETCH */
};

struct machine {
	__u64 bits[LANE_MASK + 1];
	__u8 unknown[LANE_MASK + 1];
	__u32 flags;
	__u32 unknown_flags;
	__u32 strings_go_down; /* the direction flag */
	__u32 next_op;	       /* its place in `decoded.ops` */
	__u32 branch_limit;
	__u32 answers_clock_calls; /* it has sent the vDSO to the kernel for the time */
	struct micro_op op __attribute__((aligned(8))); /* the current one, for global functions */
	struct memory memory;
	struct code code;
	struct decoded decoded;
	struct walk walk;
};

INLINE struct micro_op *code_op(struct machine *m, __u64 place)
{
	return &m->decoded.ops[MASKED(place, CODE_OPS - 1)];
}

/* Ends the current block after the current instruction. */
INLINE void forget_decoded_ahead(struct machine *m)
{
	for (int i = 0; i < FORM_LONGEST_CHAIN; i++) {
		if (code_op(m, m->next_op + i)->length) {
			code_op(m, m->next_op + i + 1)->opcode = OP_FETCH;
			break;
		}
	}
}
