/*
 * The table by which walks decode. A form is a micro-operation with its registers, address and
 * immediate left open. The build makes the table; it depends on no target.
 *
 * An instruction's prefixes choose a row, its opcode a head in that row, and its kinds of operand a
 * slot after that head. The slot holds the first of a chain of forms.
 */
#pragma once

#include "micro_op.h"

/* What a row is looked up by. */
enum row_key {
	ROW_W = 1,
	ROW_MAP_SHIFT = 1,    /* three bits */
	ROW_PREFIX_SHIFT = 4, /* PREFIXES_IN_ROW; or the pp field of VEX and EVEX */
	ROW_LENGTH_SHIFT = 6, /* of VEX and EVEX: two bits */
	ROW_MASKED = 1 << 8,
	ROW_BROADCAST = 1 << 9,
	ROW_ZEROING = 1 << 10,
	ROW_VEX = 1 << 11,
	ROW_EVEX = 1 << 12,
	ROW_KEYS = 1 << 13,
};

enum prefix {
	PREFIX_66 = 1,
	PREFIX_F3 = 2,
	PREFIX_F2 = 4,
	PREFIX_LOCK = 8,
	PREFIXES_IN_ROW = 15,
	PREFIX_FS = 16,
	PREFIX_GS = 32,
	PREFIX_67 = 64,
	PREFIX_FLAT_SEGMENT = 128,
};

/*
 * What may set an instruction apart from others in its slot: the prefixes that are not in the row,
 * and these bits of register numbers. A form lists those for which it does not hold.
 */
enum trait {
	TRAIT_REG_SHIFT = 0,  /* bits 3 and 4 of ModRM.reg */
	TRAIT_RM_SHIFT = 2,   /* likewise, if ModRM.rm names a register */
	TRAIT_VVVV_SHIFT = 8, /* all five bits */
};

enum head_flag {
	HEAD_MODRM = 1,
	HEAD_BYTE_REG = 2, /* ModRM.reg can name AH to BH */
	HEAD_BYTE_RM = 4,
	HEAD_ESCAPE = 8, /* no opcode: the row's key goes on */
};

/* A head of zeros leads to forms of zeros, which end the walk. */
struct head {
	__u8 flags;
	__u8 stride; /* the slots for each ModRM.reg, if that extends the opcode; otherwise 0 */
	__u16 first_slot;
} __attribute__((aligned(4)));

enum slot { /* NOLINT(cert-int09-c): the last are bits and counts */
	SLOT_MEMORY,
	SLOT_REGISTER,
	SLOT_TWIN,	    /* one register as both sources, as in `xor eax, eax` */
	SLOT_THREAD_MEMORY, /* under an FS prefix */
	SLOT_KINDS,
	/* Added for an operand that is AH to BH. */
	SLOT_HIGH_REG = 4,
	SLOT_HIGH_RM = 8,
	SLOTS_WITH_BYTES = 16,
};

enum form_use {
	FORM_TAKES_ADDRESS = 1,
	FORM_DISPLACED_BY_IMMEDIATE = 2,
	/* The rest are in the slot's own form, and speak of the whole instruction. */
	FORM_RELATIVE = 4, /* the immediate counts from the instruction's end */
	FORM_ENDS_BLOCK = 8,
	/* Not a form itself: `next` is the first of several, and `op.immediate` masks the choice.
	 */
	FORM_BY_IMMEDIATE = 16,
	FORM_BY_RM = 32,
	FORM_WIDE = 64, /* the halves of an 8-byte immediate serve as displacement and immediate */
};

/* The register numbers of an instruction. */
enum field {
	FIELD_REG,
	FIELD_RM,
	FIELD_VVVV,
	FIELD_MASK,
	FIELDS,
};

/* A register number adds 0, 1 or VECTOR_LANES times itself to a byte. */
#define FORM_FACTORS 0x0505050505050500ULL
#define FORM_FACTOR_SHIFT(field) ((field) % 2 + (field) / 2 * 4)

struct form {
	struct micro_op op; /* as it would be if all that is left open were 0 */
	/* For each field, its factors for the first four bytes of `op`, and for its immediate. */
	__u64 factors;
	__u16 next; /* or 0 */
	__u16 refused_traits;
	__u8 uses;
	__u8 kept_immediate_bits;
	__u8 immediate_bytes;
	__u8 short_displacement_log2; /* EVEX scales a displacement of one byte */
};
_Static_assert(sizeof(struct form) == 32, "two share a cache line");

#define FORM_ROWS 512
#define FORM_COUNT (1 << 16)
#define FORM_LONGEST_CHAIN 12

/* Where the head and the first slots are. Each walk prefetches them. */
struct common_opcode {
	__u8 row;
	__u8 opcode;
	__u16 first_slot;
};

#define COMMON_OPCODES 63

struct form_table {
	struct form forms[FORM_COUNT];
	struct head heads[FORM_ROWS][256];
	__u16 rows[ROW_KEYS];
	__u8 prefixes[256]; /* enum prefix */
	struct common_opcode common[COMMON_OPCODES];
};
