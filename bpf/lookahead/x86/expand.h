/* Choosing a form and filling it in. The table's generator tests its forms with these too. */
#pragma once

#include "../../verifier.h"
#include "bpf/form.h"

/* Where micro_op's bit fields lie in its second word. */
#define OP_INDEX_SHIFT 5
#define OP_SCALE_SHIFT 10
#define OP_LENGTH_SHIFT 12

/* What an instruction puts into the open parts of its forms. */
struct operands {
	__u64 fields[FIELDS];
	__u64 address; /* base, index and scale, laid out as in a micro-operation */
	__s64 displacement;
	__s64 immediate;
	__u64 length;
};

/* 1 or 0, for numbers below 2^63. */
INLINE __u64 is_equal(__u64 a, __u64 b)
{
	__u64 less = (a ^ b) - 1;

	OPAQUE(less);
	return less >> 63;
}

/* `holds` is 1 or 0. */
INLINE __u64 only_if(__u64 holds, __u64 bits)
{
	__u64 mask = -holds;

	OPAQUE(mask);
	return bits & mask;
}

INLINE __u64 either(__u64 holds, __u64 if_so, __u64 if_not)
{
	return if_not ^ only_if(holds, if_so ^ if_not);
}

/* The lowest 0, 1, 2 or 4 bytes, sign-extended. */
INLINE __s64 signed_bytes(__u64 bits, __u64 size)
{
	__u64 spare = (32 - 8 * size) & 63;

	return (__s64)(bits << 32 << spare) >> 32 >> spare;
}

/* `twin` is the other register that a two-source instruction would read. */
INLINE __u64 form_slot(struct head head, __u64 has_rex, __u64 is_register, __u64 has_fs, __u64 reg,
		       __u64 rm, __u64 twin)
{
	__u64 high = ((reg >> 1 & HEAD_BYTE_REG) | (rm & is_register << 2)) & head.flags;

	return (reg & 7) * head.stride + only_if(has_rex ^ 1, 2 * high) +
	       either(is_register, SLOT_REGISTER + is_equal(rm, twin), has_fs * SLOT_THREAD_MEMORY);
}

INLINE __u64 traits_of(const __u64 fields[FIELDS], __u64 is_register, __u64 prefixes)
{
	return fields[FIELD_REG] >> 3 << TRAIT_REG_SHIFT |
	       only_if(is_register, fields[FIELD_RM] >> 3 << TRAIT_RM_SHIFT) |
	       fields[FIELD_VVVV] << TRAIT_VVVV_SHIFT | (prefixes & 0xff & ~PREFIXES_IN_ROW);
}

INLINE void form_expand(const struct form *form, const struct operands *o, struct micro_op *op)
{
	typedef __u32 __attribute__((may_alias)) word;
	const word *open = (const word *)&form->op;
	word *filled = (word *)op;
	__u64 takes_address = form->uses & FORM_TAKES_ADDRESS;
	__u64 lanes = 0;

	for (int field = 0; field < FIELDS; field++)
		lanes += (form->factors >> FORM_FACTOR_SHIFT(field) & FORM_FACTORS) *
			 o->fields[field];
	filled[0] = open[0] + lanes;
	filled[1] = open[1] + only_if(takes_address, o->address) +
		    only_if(is_equal(form->next, 0), o->length << OP_LENGTH_SHIFT);
	filled[2] = open[2] + only_if(takes_address, o->displacement) +
		    only_if(form->uses / FORM_DISPLACED_BY_IMMEDIATE & 1, o->immediate);
	filled[3] = open[3] + (lanes >> 32) +
		    (o->immediate & ((1ULL << (form->kept_immediate_bits & 63)) - 1));
}
