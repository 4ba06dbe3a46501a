/* An instruction made to order, to ask Zydis and the rules about. */
#pragma once

#include "../../../../bpf/lookahead/x86/expand.h"
#include "record/lookahead/generator/decoder.h"

struct specimen {
	unsigned int row;
	unsigned int opcode;
	struct head head;
	unsigned int prefixes; /* those that are not in the row */
	bool has_rex;	       /* even if none of its bits is set */
	bool is_register;
	unsigned int fields[FIELDS];
	unsigned int base;
	unsigned int index;
	unsigned int scale_log2;
	bool has_short_displacement;
	__s32 displacement;
	unsigned int immediate_bytes;
	bool is_relative;
	__s64 immediate;
};

struct inspection {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZyanStatus status;
};

/* The byte of each enum prefix, by the number of its bit. */
extern const __u8 prefix_bytes[8];

/* Its register numbers are low, and all differ. */
struct specimen specimen_of(unsigned int row, unsigned int opcode, struct head head);

/* How many registers the encoding can name in the field. */
unsigned int specimen_field_limit(const struct specimen *specimen, enum field field);

/* The field that names the same register as ModRM.rm in a twin. */
enum field specimen_twin_field(const struct specimen *specimen);

/* Whether ModRM.rm could name the same register as another operand. */
bool specimen_can_be_twin(const struct specimen *specimen);

unsigned int specimen_slot(const struct specimen *specimen);
unsigned int specimen_traits(const struct specimen *specimen);

/* As a walk would read them. */
struct operands specimen_operands(const struct specimen *specimen);

/* False if it is invalid, or if its bytes are another row's or opcode's. */
bool specimen_inspect(const struct specimen *specimen, struct inspection *inspection);

unsigned int specimen_translate(const struct specimen *specimen,
				struct micro_op ops[FORM_LONGEST_CHAIN]);
