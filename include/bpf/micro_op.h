/*
 * Micro-operations: what the decoder makes of x86-64 instructions, and the look-ahead machine runs.
 *
 * Most instructions become one. Each goes through the same stages, all optional: load from the
 * memory operand into LANE_MEMORY, compute `dst` from `a` and `b`, store LANE_MEMORY back. No
 * micro-operation holds an absolute address, so it serves wherever the same bytes are mapped.
 */
#pragma once

#include <linux/types.h>

#include "floating.h"

/* A register is a 64-bit lane. A vector takes four in a row, and AVX-512 another four apart. */
#define VECTOR_LANES 4
#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 32
#define VEX_REGISTERS 16 /* those that SSE and AVX2 can name */
#define MASK_REGISTERS 8
#define GENERAL_REGISTERS 16

enum lane { /* NOLINT(cert-int09-c): vectors leave gaps */
	/* The general registers, in the order of their encoding; R8 to R15 follow. */
	LANE_RAX,
	LANE_RCX,
	LANE_RDX,
	LANE_RBX,
	LANE_RSP,
	LANE_RBP,
	LANE_RSI,
	LANE_RDI,
	LANE_R11 = 11,

	LANE_IP = GENERAL_REGISTERS, /* the start of the current instruction */
	LANE_FS_BASE,
	LANE_IMMEDIATE, /* the micro-operation's own, sign-extended */
	LANE_DISCARD,
	LANE_ADDRESS, /* part of an address that needs more than one step */
	LANE_TEMP,
	LANE_HIGH_BYTE_0, /* stand in for AH to DH, as an instruction's first and second operand */
	LANE_HIGH_BYTE_1,
	LANE_ZERO = 28, /* a vector */

	/* From here on, a 4-byte result leaves the rest of its lane alone, as smaller ones do. */
	LANE_FIRST_MERGING = 32,
	LANE_MEMORY = LANE_FIRST_MERGING,
	LANE_CONTROL = 36, /* steers OP_SHUFFLE */
	LANE_VECTOR_TEMP = 40,
	LANE_RESULT = 44, /* the machine's own: a vector under construction */
	/* BPF cannot read those from here on, so they start unknown. */
	LANE_K0 = 56,
	LANE_YMM0 = 64,
	/* Bits 256 to 511. Only OP_GET_TOP and OP_SET_TOP reach them. */
	LANE_TOP0 = LANE_YMM0 + VECTOR_REGISTERS * VECTOR_LANES,
	LANE_COUNT = LANE_TOP0 + VECTOR_REGISTERS * VECTOR_LANES,
};

/* The auxiliary carry is left out: no branch tests it. */
enum micro_flag {
	FLAG_CARRY = 1,
	FLAG_ZERO = 2,
	FLAG_SIGN = 4,
	FLAG_OVERFLOW = 8,
	FLAG_PARITY = 16,
	FLAGS_ALL = 31,
};

static inline __u32 flags_from_rflags(__u64 rflags)
{
	return (rflags & 1) * FLAG_CARRY | (rflags >> 6 & 1) * FLAG_ZERO |
	       (rflags >> 7 & 1) * FLAG_SIGN | (rflags >> 11 & 1) * FLAG_OVERFLOW |
	       (rflags >> 2 & 1) * FLAG_PARITY;
}

/* In OP_SHUFFLE's control, bytes 0 to 31 are those of `a`. */
#define SHUFFLE_FROM_B 32
#define SHUFFLE_ZERO 0x80

/* The bits of PCMPISTRI's immediate. With none set, it finds the first byte of b that is in a. */
enum string_index_mode {
	INDEX_OF_WORDS = 0x01,
	INDEX_BY_RANGE_OR_SUBSTRING = 0x04,
	INDEX_PAIRWISE = 0x08,
	INDEX_NEGATED = 0x10,
	INDEX_NEGATED_ONLY_IN_STRING = 0x20,
	INDEX_LAST = 0x40,
};

/*
 * The machine picks a group by range, so the order matters. A condition is a truth table in
 * `immediate`, indexed by the flags; `flags` then names those that it reads.
 */
enum micro_opcode { /* NOLINT(cert-int09-c): the OP_FIRST names are aliases */
	OP_STOP,    /* ends the walk; `immediate` is an enum walk_end */
	OP_FETCH,   /* the machine's own: the block ends, and the next is at LANE_IP */

	/* Control flow. A direct target is LANE_IP + `immediate`. */
	OP_JUMP_IF, /* to LANE_IP + `displacement` */
	OP_JUMP,
	OP_JUMP_INDIRECT, /* to b */
	OP_CALL,
	OP_CALL_INDIRECT,
	OP_RETURN,

	/* Common integer operations. One with a single input takes `b`. */
	OP_MOVE,
	OP_ADD,
	OP_SUBTRACT,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_ADDRESS, /* of the memory operand */
	OP_PUSH,    /* a move that also adjusts the stack pointer */
	OP_POP,
	OP_SIGN_EXTEND,
	OP_CONSTANT, /* `immediate` above `displacement` */
	OP_SELECT,   /* condition ? b : a */
	OP_CONDITION,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_SHIFT_RIGHT_SIGNED,

	OP_FIRST_ARITHMETIC,
	OP_ADD_CARRY = OP_FIRST_ARITHMETIC,
	OP_SUBTRACT_BORROW,
	OP_MULTIPLY,
	OP_MULTIPLY_HIGH,
	OP_MULTIPLY_HIGH_SIGNED,
	OP_DIVIDE, /* RDX:a by b; the remainder goes to LANE_TEMP */
	OP_DIVIDE_SIGNED,

	OP_FIRST_BITS,
	OP_ROTATE_LEFT = OP_FIRST_BITS,
	OP_ROTATE_RIGHT,
	OP_FUNNEL_LEFT, /* SHLD, by LANE_TEMP */
	OP_FUNNEL_RIGHT,
	OP_BIT_SET,
	OP_BIT_RESET,
	OP_BIT_FLIP,
	OP_BYTE_SWAP,
	OP_SET_HIGH_BYTE, /* a, with b as its second byte */
	OP_TRAILING_ZEROS,
	OP_LEADING_ZEROS,
	OP_LOWEST_BIT_INDEX,
	OP_HIGHEST_BIT_INDEX,
	OP_COUNT_BITS,
	OP_AND_NOT,
	OP_ZERO_HIGH_BITS,
	OP_EXTRACT_FIELD,
	OP_LOWEST_BIT,
	OP_MASK_TO_LOWEST_BIT,
	OP_RESET_LOWEST_BIT,
	OP_DEPOSIT_BITS,
	OP_GATHER_BITS,

	/* Scalar floating point; the size of a floating-point number tells single from double. */
	OP_FIRST_FLOAT,
	OP_FLOAT_ADD = OP_FIRST_FLOAT, /* these four are in the order of enum float_operation */
	OP_FLOAT_SUBTRACT,
	OP_FLOAT_MULTIPLY,
	OP_FLOAT_DIVIDE,
	OP_FLOAT_MINIMUM,
	OP_FLOAT_MAXIMUM,
	OP_FLOAT_COMPARE, /* into the flags */
	OP_FLOAT_TEST,	  /* all ones if the enum float_order is in `immediate` */
	OP_FLOAT_RESIZE,
	OP_FLOAT_ROUND, /* `immediate` is an enum float_rounding */
	OP_FLOAT_FROM_INTEGER,
	OP_FLOAT_TRUNCATE,

	/* Vectors of the source size, with elements of the result size. */
	OP_FIRST_VECTOR,
	OP_PICK_LANES = OP_FIRST_VECTOR, /* the four that the bytes of `immediate` name */
	OP_FORGET,			 /* makes dst and `flags` unknown */
	OP_ZERO_UPPER_HALVES,
	OP_GET_TOP, /* of b. Any other write to a vector register makes its top unknown */
	OP_SET_TOP,
	OP_BLEND, /* b where a mask has a bit, else a; `immediate` has its lane, then its first bit
		   */
	OP_TERNARY, /* `immediate` is a truth table, indexed by dst, a and b */
	OP_SIGN_MASK,
	OP_VECTOR_TEST,
	OP_AES_ROUND,
	OP_STRING_INDEX,      /* PCMPISTRI on bytes; see enum string_index_mode */
	OP_SHUFFLE,	      /* bytes of a and b, as LANE_CONTROL names them */
	OP_SHUFFLE_IN_HALVES, /* PSHUFB */
	OP_FIRST_ELEMENTWISE,
	OP_VECTOR_AND = OP_FIRST_ELEMENTWISE,
	OP_VECTOR_AND_NOT,
	OP_VECTOR_OR,
	OP_VECTOR_XOR,
	OP_VECTOR_ADD,
	OP_VECTOR_SUBTRACT,
	OP_VECTOR_SUBTRACT_TO_ZERO,
	OP_VECTOR_EQUAL,
	OP_VECTOR_GREATER,
	OP_VECTOR_MINIMUM,
	OP_VECTOR_MAXIMUM,
	OP_VECTOR_MINIMUM_SIGNED,
	OP_VECTOR_MAXIMUM_SIGNED,
	OP_VECTOR_SHIFT_LEFT, /* a, by `immediate` */
	OP_VECTOR_SHIFT_RIGHT,
	OP_VECTOR_SHIFT_RIGHT_SIGNED,

	/* `immediate` is 1 under a REP prefix. */
	OP_FIRST_STRING,
	OP_STRING_COPY = OP_FIRST_STRING,
	OP_STRING_FILL,

	OP_SYSTEM_CALL,
	OP_SYNCHRONIZE, /* comes first in a locked instruction or a fence */
};

struct micro_op {
	__u8 opcode;
	__u8 dst;
	__u8 a;
	__u8 b;

	/* The memory operand lies at base + (index << scale_log2) + displacement. */
	__u16 base : 5;
	__u16 index : 5;
	__u16 scale_log2 : 2;
	__u16 length : 4; /* of the instruction, in its last micro-operation; otherwise 0 */

	__u8 size_log2 : 2;	   /* of `a` and the result, in bytes */
	__u8 source_size_log2 : 3; /* of `b` and the memory operand */
	__u8 loads : 1;
	__u8 stores : 1;
	__u8 clears_upper_half : 1; /* of a vector result, as VEX encodings do */
	__u8 flags;		    /* those that it changes, or that its condition reads */

	__s32 displacement;
	__s32 immediate;
};
_Static_assert(sizeof(struct micro_op) == 16, "four share a cache line");
