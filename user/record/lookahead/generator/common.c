#include "record/lookahead/generator/common.h"

#include <glib.h>

#define NARROW 0
#define WIDE ROW_W
#define ESCAPED (1 << ROW_MAP_SHIFT)

/* `extension` is ModRM.reg, where that extends the opcode. */
static const struct {
	__u8 row, opcode, extension;
} common[] = {
	/* Moves and addresses. */
	{ WIDE, 0x89 },
	{ WIDE, 0x8b },
	{ WIDE, 0x8d },
	{ WIDE, 0x63 },
	{ WIDE, 0xc7 },
	{ NARROW, 0x88 },
	{ NARROW, 0x89 },
	{ NARROW, 0x8b },
	{ NARROW, 0x8d },
	{ NARROW, 0xc6 },
	{ NARROW, 0xc7 },
	{ NARROW, 0xb8 },
	{ ESCAPED, 0xb6 },
	{ ESCAPED, 0xb7 },
	{ ESCAPED, 0x10 },
	{ ESCAPED, 0x11 },
	/* Arithmetic, comparisons and tests. */
	{ WIDE, 0x01 },
	{ WIDE, 0x29 },
	{ WIDE, 0x39 },
	{ WIDE, 0x3b },
	{ WIDE, 0x85 },
	{ WIDE, 0x83, 0 },
	{ WIDE, 0x83, 4 },
	{ WIDE, 0x83, 5 },
	{ WIDE, 0x83, 7 },
	{ WIDE, 0x81, 0 },
	{ WIDE, 0x81, 5 },
	{ WIDE, 0xc1, 4 },
	{ WIDE, 0xc1, 5 },
	{ NARROW, 0x01 },
	{ NARROW, 0x21 },
	{ NARROW, 0x31 },
	{ NARROW, 0x39 },
	{ NARROW, 0x84 },
	{ NARROW, 0x85 },
	{ NARROW, 0x80, 7 },
	{ NARROW, 0x83, 0 },
	{ NARROW, 0x83, 4 },
	{ NARROW, 0x83, 7 },
	{ NARROW, 0xc1, 5 },
	{ NARROW, 0xf6, 0 },
	/* The stack. */
	{ NARROW, 0x53 },
	{ NARROW, 0x54 },
	{ NARROW, 0x55 },
	{ NARROW, 0x56 },
	{ NARROW, 0x57 },
	{ NARROW, 0x5b },
	{ NARROW, 0x5c },
	{ NARROW, 0x5d },
	{ NARROW, 0x5e },
	{ NARROW, 0x5f },
	/* Branches, and the padding before their targets. */
	{ NARROW, 0x74 },
	{ NARROW, 0x75 },
	{ NARROW, 0x77 },
	{ ESCAPED, 0x84 },
	{ ESCAPED, 0x85 },
	{ NARROW, 0xe8 },
	{ NARROW, 0xe9 },
	{ NARROW, 0xeb },
	{ NARROW, 0xc3 },
	{ NARROW, 0xff, 2 },
	{ NARROW, 0xff, 4 },
	{ ESCAPED, 0x1f },
};
_Static_assert(G_N_ELEMENTS(common) == COMMON_OPCODES, "each has its place");

void form_table_list_common(struct form_table *table)
{
	for (size_t i = 0; i < G_N_ELEMENTS(common); i++) {
		unsigned int row = table->rows[common[i].row];
		struct head head = table->heads[row][common[i].opcode];

		table->common[i] = (struct common_opcode){
			row, common[i].opcode, head.first_slot + common[i].extension * head.stride
		};
	}
}
