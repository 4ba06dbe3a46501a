#include "profile/line_table.h"

#include "binary/span.h"

GArray *line_table_read(const struct debug_info *debug_info, Dwarf_Die *unit)
{
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(unit, &lines, &count))
		return NULL;

	GArray *rows = g_array_new(false, false, sizeof(struct line_row));

	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		struct line_row row = { 0 };
		bool ends_sequence;

		dwarf_lineaddr(line, &row.elf_vaddr);
		dwarf_lineendsequence(line, &ends_sequence);
		if (!ends_sequence) {
			dwarf_lineno(line, (int *)&row.line);
			dwarf_linediscriminator(line, &row.discriminator);
		}
		g_array_append_val(rows, row);
	}
	return rows;
}

struct line_row line_table_find(const GArray *rows, uint64_t elf_vaddr)
{
	unsigned int after = address_lower_bound(rows, elf_vaddr + 1);

	return after ? g_array_index(rows, struct line_row, after - 1) : (struct line_row){ 0 };
}
