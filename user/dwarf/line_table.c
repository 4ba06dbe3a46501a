/*
 * Runs a unit's line number program (DWARF 5, section 6.2).
 *
 * dwarf_getsrclines() sorts the rows of all sequences together. The sequence of a function that the
 * linker discarded starts at address 0, and so would lend its lines to the first pages of a PIE.
 */
#include "dwarf/line_table.h"

#include <dwarf.h>

#include "base/reader.h"
#include "binary/span.h"

#define LENGTH_IS_64_BITS 0xffffffff
#define FIRST_ROW ((struct line_row){ .line = 1, .file = 1 })

struct machine {
	struct reader reader;
	uint8_t min_instruction_size;
	bool default_is_statement;
	int8_t line_base;
	uint8_t line_range;
	uint8_t opcode_base;
	const uint8_t *operand_counts; /* of the opcodes from 1 to opcode_base - 1 */

	struct line_row row;
	bool is_statement;
	const struct unit_code *code;
	GArray *rows;
	unsigned int sequence_start; /* the index in `rows` at which the open sequence starts */
	uint32_t first_line;	     /* of that sequence, before another row replaced it */
	GArray *sequences;
};

/* The rows of one stretch of code. */
struct sequence {
	uint64_t elf_vaddr;
	uint32_t lines_from_declaration; /* of its first row; wraps */
	unsigned int first_row;
	unsigned int rows;
};

/* Leaves the machine's reader at the first opcode. The lists of files are not needed. */
static bool read_header(struct machine *machine, struct reader section)
{
	uint64_t length = read_fixed(&section, 4);
	size_t offset_size = length == LENGTH_IS_64_BITS ? 8 : 4;

	machine->reader = read_slice(&section, offset_size == 8 ? read_fixed(&section, 8) : length);

	uint64_t version = read_fixed(&machine->reader, 2);

	if (version >= 5)
		read_slice(&machine->reader, 2); /* address_size, segment_selector_size */

	struct reader header =
		read_slice(&machine->reader, read_fixed(&machine->reader, offset_size));

	machine->min_instruction_size = read_as(&header, uint8_t);
	if (version >= 4)
		read_slice(&header, 1); /* maximum_operations_per_instruction */
	machine->is_statement = machine->default_is_statement = read_as(&header, uint8_t);
	machine->line_base = (int8_t)read_as(&header, uint8_t);
	machine->line_range = read_as(&header, uint8_t);
	machine->opcode_base = read_as(&header, uint8_t);
	machine->operand_counts = read_slice(&header, machine->opcode_base - UINT64_C(1)).next;
	return version >= 2 && version <= 5 && machine->line_range && !header.flaw;
}

static void advance(struct machine *machine, uint64_t instructions)
{
	machine->row.elf_vaddr += instructions * machine->min_instruction_size;
}

static void emit_row(struct machine *machine)
{
	GArray *rows = machine->rows;
	struct line_row *last = rows->len > machine->sequence_start
					? &g_array_index(rows, struct line_row, rows->len - 1)
					: NULL;

	if (!last)
		machine->first_line = machine->row.line;
	machine->row.is_marker = machine->code->has_markers && machine->is_statement;
	if (last && last->elf_vaddr == machine->row.elf_vaddr && !last->is_marker)
		*last = machine->row;
	else
		g_array_append_val(rows, machine->row);
	machine->row.discriminator = 0;
}

static void end_sequence(struct machine *machine)
{
	uint64_t file_offset;

	machine->row.line = 0;
	machine->row.discriminator = 0;
	emit_row(machine);

	unsigned int first = machine->sequence_start;
	uint64_t start = g_array_index(machine->rows, struct line_row, first).elf_vaddr;

	if (start && segments_find_offset(machine->code->segments, start, &file_offset)) {
		uint32_t declared = machine->code->declaration_line(machine->code->context, start);
		struct sequence sequence = { start, machine->first_line - declared, first,
					     machine->rows->len - first };

		g_array_append_val(machine->sequences, sequence);
	}
	machine->sequence_start = machine->rows->len;
	machine->row = FIRST_ROW;
	machine->is_statement = machine->default_is_statement;
}

static void run_extended(struct machine *machine)
{
	struct reader operands = read_nested(&machine->reader);

	switch (read_as(&operands, uint8_t)) {
	case DW_LNE_end_sequence:
		end_sequence(machine);
		break;
	case DW_LNE_set_address:
		machine->row.elf_vaddr = read_fixed(&operands, operands.left);
		break;
	case DW_LNE_set_discriminator:
		machine->row.discriminator = read_number(&operands);
		break;
	default:
		break;
	}
}

static void run_standard(struct machine *machine, unsigned int opcode)
{
	struct reader *reader = &machine->reader;

	switch (opcode) {
	case DW_LNS_copy:
		emit_row(machine);
		break;
	case DW_LNS_advance_pc:
		advance(machine, read_number(reader));
		break;
	case DW_LNS_advance_line:
		machine->row.line += read_signed_number(reader);
		break;
	case DW_LNS_set_file:
		machine->row.file = read_number(reader);
		break;
	case DW_LNS_set_column:
		machine->row.column = read_number(reader);
		break;
	case DW_LNS_negate_stmt:
		machine->is_statement = !machine->is_statement;
		break;
	case DW_LNS_const_add_pc:
		advance(machine, (255 - machine->opcode_base) / machine->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		machine->row.elf_vaddr += read_fixed(reader, 2);
		break;
	default:
		for (unsigned int i = 0; i < machine->operand_counts[opcode - 1]; i++)
			read_number(reader);
	}
}

static void run_special(struct machine *machine, unsigned int opcode)
{
	int adjusted = (int)opcode - machine->opcode_base;

	advance(machine, adjusted / machine->line_range);
	machine->row.line += machine->line_base + adjusted % machine->line_range;
	emit_row(machine);
}

static int compare_sequences(const void *left, const void *right)
{
	const struct sequence *a = left, *b = right;

	return COMPARE(a->elf_vaddr, b->elf_vaddr)
		       ?: COMPARE(a->lines_from_declaration, b->lines_from_declaration);
}

/*
 * Functions that the linker folded into one keep a sequence each, at the same address. The one that
 * starts nearest below the surviving function's declaration is its own, and comes first.
 */
static GArray *join_sequences(const struct machine *machine)
{
	GArray *rows = g_array_sized_new(false, false, sizeof(struct line_row), machine->rows->len);
	uint64_t covered = 0;

	g_array_sort(machine->sequences, compare_sequences);
	array_for_each(const struct sequence, sequence, machine->sequences) {
		const struct line_row *first =
			&g_array_index(machine->rows, struct line_row, sequence->first_row);

		if (sequence->elf_vaddr < covered)
			continue;
		g_array_append_vals(rows, first, sequence->rows);
		covered = first[sequence->rows - 1].elf_vaddr;
	}
	return rows;
}

GArray *line_table_read(const struct debug_info *debug_info, const struct unit_code *code,
			Dwarf_Die *unit)
{
	const Elf_Data *data = debug_info->line_programs;
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (!data || dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset))
		return NULL;

	g_autoptr(GArray) sequences = array_create(struct sequence);
	g_autoptr(GArray) rows = array_create(struct line_row);
	struct machine machine = {
		.row = FIRST_ROW, .code = code, .sequences = sequences, .rows = rows
	};
	struct reader section = { data->d_buf, data->d_size };

	read_slice(&section, offset);
	if (!read_header(&machine, section))
		return NULL;
	while (machine.reader.left) {
		unsigned int opcode = read_as(&machine.reader, uint8_t);

		if (!opcode)
			run_extended(&machine);
		else if (opcode < machine.opcode_base)
			run_standard(&machine, opcode);
		else
			run_special(&machine, opcode);
	}
	return machine.reader.flaw ? NULL : join_sequences(&machine);
}

struct line_row line_table_find(const GArray *rows, uint64_t elf_vaddr, uint64_t *row_end)
{
	unsigned int after = address_lower_bound(rows, elf_vaddr + 1);

	*row_end = after < rows->len ? g_array_index(rows, struct line_row, after).elf_vaddr
				     : UINT64_MAX;
	return after ? g_array_index(rows, struct line_row, after - 1) : (struct line_row){ 0 };
}

size_t line_table_hidden(const GArray *rows, uint64_t elf_vaddr, const struct line_row **first)
{
	const struct line_row *all = (const struct line_row *)rows->data;
	unsigned int after = address_lower_bound(rows, elf_vaddr + 1);
	unsigned int start = after;

	/* What precedes the end of a sequence belongs to other code. */
	while (start && all[start - 1].elf_vaddr == elf_vaddr && all[start - 1].line)
		start--;
	if (start == after)
		return 0;
	*first = &all[start];
	return after - start - 1;
}
