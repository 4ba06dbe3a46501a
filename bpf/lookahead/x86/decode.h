/*
 * From the bytes of an x86-64 instruction to its micro-operations. This knows only how instructions
 * are laid out; what they do is in the table. Arithmetic stands in for most branches, since a walk
 * runs too seldom for the CPU to predict them.
 */
#pragma once

#include "expand.h"

#define INSTRUCTION_MAX_BYTES 15
/* The decoder may read this far, but only the instruction's own bytes count. */
#define DECODE_READ_BYTES 40

/* The platform supplies it. */
INLINE const struct form_table *platform_form_table(void);

/* What has been read of an instruction so far. */
struct reading {
	__u64 window; /* the next bytes */
	__u64 at;     /* where those start */
	__u64 prefixes;
	__u64 row;
	__u64 has_rex;
	/* The bits that prefixes add to the register numbers, above the lowest three. */
	__u64 reg_high;
	__u64 rm_high;
	__u64 index_high;
};

INLINE __u64 bytes_at(const __u8 *bytes, __u64 at)
{
	return *(const unaligned_u64 *)(bytes + MASKED(at, 31));
}

INLINE void advance(struct reading *r, __u64 bytes)
{
	r->window >>= 8 * bytes;
	r->at += bytes;
}

INLINE const struct form *form_at(const struct form_table *table, __u64 index)
{
	return &table->forms[MASKED(index, FORM_COUNT - 1)];
}

INLINE const struct head *head_at(const struct form_table *table, __u64 row, __u64 opcode)
{
	return &table->heads[MASKED(table->rows[MASKED(row, ROW_KEYS - 1)], FORM_ROWS - 1)]
			    [MASKED(opcode, 255)];
}

/* How many prefixes start these 16 bytes, above their enum prefix. */
GLOBAL __u64 count_prefixes(__u64 low, __u64 high)
{
	const struct form_table *table = platform_form_table();
	__u64 prefixes = 0, count = 0;

	for (; table && count < INSTRUCTION_MAX_BYTES; count++) {
		__u64 prefix = table->prefixes[MASKED(low, 255)];

		if (!prefix)
			break;
		prefixes |= prefix;
		low = low >> 8 | high << 56;
		high >>= 8;
	}
	return count << 8 | prefixes;
}

/* Reads up to the opcode, or to the byte that escapes to a longer one. */
INLINE void read_legacy_prefixes(const struct form_table *table, const __u8 *bytes,
				 struct reading *r)
{
	r->window = bytes_at(bytes, 0);
	r->prefixes = table->prefixes[MASKED(r->window, 255)];
	r->at = is_equal(r->prefixes, 0) ^ 1;
	if (only_if(r->at, table->prefixes[MASKED(r->window >> 8, 255)])) {
		r->prefixes = count_prefixes(r->window, bytes_at(bytes, 8));
		r->at = r->prefixes >> 8;
	}
	r->window = bytes_at(bytes, r->at);
	r->has_rex = is_equal(r->window & 0xf0, 0x40);

	__u64 rex = only_if(r->has_rex, r->window);

	advance(r, r->has_rex);

	__u64 map = is_equal(r->window & 0xff, 0x0f);

	advance(r, map);
	r->row = (rex >> 3 & ROW_W) | map << ROW_MAP_SHIFT |
		 (r->prefixes & PREFIXES_IN_ROW) << ROW_PREFIX_SHIFT;
	r->reg_high = rex << 1 & 8;
	r->index_high = rex << 2 & 8;
	r->rm_high = rex << 3 & 8;
}

/* The two bytes that follow C4. EVEX begins much the same. They store register bits inverted. */
INLINE void read_vex_fields(struct reading *r, struct operands *o, __u64 vex)
{
	r->row = vex >> 15 & ROW_W;
	r->row |= (vex & 7) << ROW_MAP_SHIFT | (vex >> 8 & 3) << ROW_PREFIX_SHIFT;
	r->reg_high = ~vex >> 4 & 8;
	r->index_high = ~vex >> 3 & 8;
	r->rm_high = ~vex >> 2 & 8;
	r->has_rex = 1;
	o->fields[FIELD_VVVV] = ~vex >> 11 & 15;
}

INLINE void read_vex(struct reading *r, struct operands *o)
{
	/* C5 has only the second byte, with R in place of W, and means map 1. */
	__u64 is_short = r->window & 1;
	__u64 vex = either(is_short, (r->window >> 8 & 0x80) | 0x61 | (r->window & 0x7f00),
			   r->window >> 8);

	read_vex_fields(r, o, vex);
	r->row = only_if(is_equal(vex & 0x18, 0), r->row | (vex >> 10 & 1) << ROW_LENGTH_SHIFT) |
		 ROW_VEX;
	advance(r, 3 - is_short);
}

INLINE void read_evex(struct reading *r, struct operands *o)
{
	__u64 evex = r->window >> 8;

	read_vex_fields(r, o, evex);
	r->reg_high |= ~evex & 16;
	r->rm_high |= r->index_high << 1;
	o->fields[FIELD_VVVV] |= ~evex >> 15 & 16;
	o->fields[FIELD_MASK] = evex >> 16 & 7;
	r->row |= (evex >> 21 & 3) << ROW_LENGTH_SHIFT | (evex >> 20 & 1) * ROW_BROADCAST |
		  (evex >> 23 & 1) * ROW_ZEROING |
		  (is_equal(o->fields[FIELD_MASK], 0) ^ 1) * ROW_MASKED;
	/* Later extensions set the two fixed bits otherwise. Map 0 has no instructions. */
	r->row = only_if(is_equal(evex & 0x408, 0x400), r->row) | ROW_EVEX;
	advance(r, 4);
}

/* Reads up to the opcode. NULL if the prefixes do not go together. */
INLINE const struct head *read_head(const struct form_table *table, const __u8 *bytes,
				    struct reading *r, struct operands *o)
{
	read_legacy_prefixes(table, bytes, r);
	o->fields[FIELD_VVVV] = o->fields[FIELD_MASK] = 0;

	const struct head *head = head_at(table, r->row, r->window);

	if (!(head->flags & HEAD_ESCAPE))
		return head;
	if (r->row & 1 << ROW_MAP_SHIFT) {
		/* 0F 38 is map 2, and 0F 3A is map 3. */
		r->row += (1 + (r->window >> 1 & 1)) << ROW_MAP_SHIFT;
		advance(r, 1);
	} else if (r->has_rex) {
		return NULL;
	} else if (r->window & 0x80) {
		read_vex(r, o);
	} else {
		read_evex(r, o);
	}
	return head_at(table, r->row, r->window);
}

/* Reads the SIB byte and the displacement that ModRM asks for. Returns 1 if it is relative to RIP.
 */
INLINE __u64 read_address(const __u8 *bytes, struct reading *r, struct operands *o, __u64 modrm,
			  __u64 short_displacement_log2)
{
	__u64 mod = modrm >> 6 & 3;
	__u64 has_sib = is_equal(modrm & 7, LANE_RSP);
	__u64 sib = either(has_sib, r->window, LANE_RSP << 3 | (modrm & 7));
	__u64 index = (sib >> 3 & 7) | only_if(has_sib, r->index_high);
	__u64 lacks_base = is_equal(mod << 3 | (sib & 7), LANE_RBP);
	__u64 size = mod * mod + 4 * lacks_base;

	o->address = either(lacks_base, either(has_sib, LANE_ZERO, LANE_IP),
			    (sib & 7) | (r->rm_high & 8)) |
		     either(is_equal(index, LANE_RSP), LANE_ZERO << OP_INDEX_SHIFT,
			    index << OP_INDEX_SHIFT | (sib >> 6 & 3) << OP_SCALE_SHIFT);
	o->displacement = (__s64)((__u64)signed_bytes(bytes_at(bytes, r->at + has_sib), size)
				  << (short_displacement_log2 * (size & 1) & 63));
	r->at += has_sib + size;
	return lacks_base & ~has_sib;
}

/* Reads the immediate, and returns the form that it or the register chooses. */
INLINE const struct form *read_immediate(const struct form_table *table, const __u8 *bytes,
					 const struct reading *r, struct operands *o,
					 const struct form *form)
{
	__u64 bits = bytes_at(bytes, r->at);

	o->length = r->at + form->immediate_bytes;
	o->immediate = signed_bytes(bits, form->immediate_bytes) +
		       (__s64)only_if(form->uses / FORM_RELATIVE & 1, o->length);
	if (!(form->uses & (FORM_WIDE | FORM_BY_IMMEDIATE | FORM_BY_RM)))
		return form;
	if (form->uses & FORM_WIDE) {
		o->displacement = (__s32)bits;
		o->immediate = (__s64)bits >> 32;
		return form;
	}
	return form_at(table, form->next + (either(form->uses / FORM_BY_RM & 1, o->fields[FIELD_RM],
						   bits) &
					    form->op.immediate));
}

/* Nonzero if it does not fit in 32 bits. */
INLINE __u64 is_far(__s64 distance)
{
	return (__u64)(distance + (1LL << 31)) >> 32;
}

/* The instruction's first form, or NULL if the table has none that holds for it. */
INLINE const struct form *decode(const struct form_table *table, const __u8 *bytes,
				 struct operands *o)
{
	struct reading r;
	const struct head *head = read_head(table, bytes, &r, o);

	if (!head)
		return NULL;

	/* Without ModRM, the opcode's lowest bits may name a register. */
	__u64 has_modrm = head->flags & HEAD_MODRM;
	__u64 modrm = either(has_modrm, r.window >> 8, 0xc0 | (r.window & 7));
	__u64 is_register = is_equal(modrm & 0xc0, 0xc0);
	__u64 reg = o->fields[FIELD_REG] = (modrm >> 3 & 7) | only_if(has_modrm, r.reg_high);
	__u64 rm = o->fields[FIELD_RM] = (modrm & 7) | r.rm_high;
	__u64 twin = either(is_equal(r.row & (ROW_VEX | ROW_EVEX), 0), reg, o->fields[FIELD_VVVV]);
	__u64 traits = traits_of(o->fields, is_register, r.prefixes);
	const struct form *form = form_at(
		table, head->first_slot + form_slot(*head, r.has_rex, is_register,
						    r.prefixes / PREFIX_FS & 1, reg, rm, twin));
	__u64 is_relative = 0;

	advance(&r, 1 + has_modrm);
	o->address = o->displacement = 0;
	if (!is_register)
		is_relative = read_address(bytes, &r, o, modrm, form->short_displacement_log2);
	form = read_immediate(table, bytes, &r, o, form);
	o->displacement += (__s64)only_if(is_relative, o->length);

	/* A later form may add up to two vectors to the displacement, and the sum must fit too. */
	__s64 reach = (__s64)only_if(is_equal(is_register | is_equal(form->next, 0), 0),
				     2ULL * VECTOR_BYTES);
	__u64 objections = (traits & form->refused_traits) |
			   o->length / (INSTRUCTION_MAX_BYTES + 1) |
			   is_far(o->displacement + reach) | is_far(o->immediate);

	return objections ? NULL : form;
}
