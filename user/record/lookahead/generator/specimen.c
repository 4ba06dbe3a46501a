#include "record/lookahead/generator/specimen.h"

#include <string.h>

#define SPECIMEN_BYTES 32

const __u8 prefix_bytes[8] = { 0x66, 0xf3, 0xf2, 0xf0, 0x64, 0x65, 0x67, 0x3e };

static bool is_legacy(const struct specimen *s)
{
	return !(s->row & (ROW_VEX | ROW_EVEX));
}

static unsigned int map_of(const struct specimen *s)
{
	return s->row >> ROW_MAP_SHIFT & 7;
}

struct specimen specimen_of(unsigned int row, unsigned int opcode, struct head head)
{
	struct specimen s = { .row = row, .opcode = opcode, .head = head, .base = LANE_RBX };

	s.fields[FIELD_REG] = head.flags & HEAD_MODRM ? 1 : 0;
	s.fields[FIELD_RM] = head.flags & HEAD_MODRM ? 2 : opcode & 7;
	s.fields[FIELD_VVVV] = is_legacy(&s) ? 0 : 7;
	s.fields[FIELD_MASK] = row & ROW_MASKED ? 3 : 0;
	return s;
}

unsigned int specimen_field_limit(const struct specimen *s, enum field field)
{
	if (field == FIELD_MASK)
		return s->row & ROW_MASKED ? MASK_REGISTERS : 0;
	if ((field == FIELD_VVVV && is_legacy(s)) || (field == FIELD_RM && !s->is_register) ||
	    (field == FIELD_REG && !(s->head.flags & HEAD_MODRM)))
		return 0;
	return s->row & ROW_EVEX ? VECTOR_REGISTERS : GENERAL_REGISTERS;
}

enum field specimen_twin_field(const struct specimen *s)
{
	return is_legacy(s) ? FIELD_REG : FIELD_VVVV;
}

bool specimen_can_be_twin(const struct specimen *s)
{
	return (s->head.flags & HEAD_MODRM) && !s->head.stride;
}

/* W, R, X and B. EVEX takes X for the fifth bit of a register in ModRM.rm. */
static unsigned int rex_bits(const struct specimen *s)
{
	return (s->row & ROW_W) << 3 | (s->fields[FIELD_REG] >> 3 & 1) << 2 |
	       (s->is_register ? s->fields[FIELD_RM] >> 3 : s->index >> 3 << 1 | s->base >> 3);
}

static bool has_rex(const struct specimen *s)
{
	return s->has_rex || !is_legacy(s) || rex_bits(s);
}

unsigned int specimen_slot(const struct specimen *s)
{
	return form_slot(s->head, has_rex(s), s->is_register, !!(s->prefixes & PREFIX_FS),
			 s->fields[FIELD_REG], s->fields[FIELD_RM],
			 specimen_can_be_twin(s) ? s->fields[specimen_twin_field(s)]
						 : VECTOR_REGISTERS);
}

static __u8 *put_prefixes(__u8 *next, unsigned int prefixes)
{
	for (size_t bit = 0; bit < sizeof(prefix_bytes); bit++) {
		if (prefixes >> bit & 1)
			*next++ = prefix_bytes[bit];
	}
	return next;
}

static __u8 *put_legacy_row(__u8 *next, const struct specimen *s)
{
	next = put_prefixes(next, s->row >> ROW_PREFIX_SHIFT & PREFIXES_IN_ROW);
	if (has_rex(s))
		*next++ = 0x40 | rex_bits(s);
	if (map_of(s))
		*next++ = 0x0f;
	if (map_of(s) > 1)
		*next++ = map_of(s) == 2 ? 0x38 : 0x3a;
	return next;
}

static __u8 *put_vector_row(__u8 *next, const struct specimen *s)
{
	unsigned int length = s->row >> ROW_LENGTH_SHIFT & 3;
	unsigned int first = (~rex_bits(s) & 7) << 5 | map_of(s);
	unsigned int second = (s->row & ROW_W) << 7 | (~s->fields[FIELD_VVVV] & 15) << 3 |
			      (s->row >> ROW_PREFIX_SHIFT & 3);

	if (s->row & ROW_VEX) {
		*next++ = 0xc4;
		*next++ = first;
		*next++ = second | length << 2;
		return next;
	}
	*next++ = 0x62;
	*next++ = first | (~s->fields[FIELD_REG] & 16);
	*next++ = second | 4;
	*next++ = !!(s->row & ROW_ZEROING) << 7 | length << 5 | !!(s->row & ROW_BROADCAST) << 4 |
		  (~s->fields[FIELD_VVVV] & 16) >> 1 | s->fields[FIELD_MASK];
	return next;
}

static __u8 *put_modrm(__u8 *next, const struct specimen *s)
{
	unsigned int reg = (s->fields[FIELD_REG] & 7) << 3;

	if (s->is_register) {
		*next++ = 0xc0 | reg | (s->fields[FIELD_RM] & 7);
		return next;
	}
	*next++ = (s->has_short_displacement ? 0x40 : 0x80) | reg | LANE_RSP;
	*next++ = s->scale_log2 << 6 | (s->index & 7) << 3 | (s->base & 7);
	return mempcpy(next, &s->displacement, s->has_short_displacement ? 1 : 4);
}

/* Returns its length. */
static unsigned int encode(const struct specimen *s, __u8 bytes[SPECIMEN_BYTES])
{
	__u8 *next = put_prefixes(memset(bytes, 0, SPECIMEN_BYTES), s->prefixes);

	next = is_legacy(s) ? put_legacy_row(next, s) : put_vector_row(next, s);
	*next++ = s->opcode;
	if (s->head.flags & HEAD_MODRM)
		next = put_modrm(next, s);
	return (__u8 *)mempcpy(next, &s->immediate, s->immediate_bytes) - bytes;
}

struct operands specimen_operands(const struct specimen *s)
{
	__u8 bytes[SPECIMEN_BYTES];
	struct operands o = { .length = encode(s, bytes) };

	for (int field = 0; field < FIELDS; field++)
		o.fields[field] = s->fields[field];
	o.immediate = signed_bytes(s->immediate, s->immediate_bytes) +
		      (s->is_relative ? (__s64)o.length : 0);
	if (s->immediate_bytes == 8) {
		o.displacement = (__s32)s->immediate;
		o.immediate = s->immediate >> 32;
	} else if (!s->is_register) {
		o.address = s->base | s->index << OP_INDEX_SHIFT | s->scale_log2 << OP_SCALE_SHIFT;
		o.displacement = s->displacement;
	}
	return o;
}

unsigned int specimen_traits(const struct specimen *s)
{
	return traits_of(specimen_operands(s).fields, s->is_register, s->prefixes);
}

bool specimen_inspect(const struct specimen *s, struct inspection *inspection)
{
	const ZydisDecodedInstruction *found = &inspection->instruction;
	__u8 bytes[SPECIMEN_BYTES];

	encode(s, bytes);
	inspection->status = ZydisDecoderDecodeFull(decoder_zydis(), bytes, sizeof(bytes),
						    &inspection->instruction, inspection->operands);
	return ZYAN_SUCCESS(inspection->status) && found->opcode == s->opcode &&
	       found->opcode_map == map_of(s) &&
	       found->encoding == (is_legacy(s)	      ? ZYDIS_INSTRUCTION_ENCODING_LEGACY
				   : s->row & ROW_VEX ? ZYDIS_INSTRUCTION_ENCODING_VEX
						      : ZYDIS_INSTRUCTION_ENCODING_EVEX);
}

unsigned int specimen_translate(const struct specimen *s, struct micro_op ops[FORM_LONGEST_CHAIN])
{
	__u8 bytes[SPECIMEN_BYTES];

	encode(s, bytes);
	return decoder_translate(bytes, sizeof(bytes), ops);
}
