#include "report/exported.h"

#include <string.h>

#include "binary/elf_file.h"

static int in_table_order(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return a->elf_vaddr == b->elf_vaddr ? strcmp(a->name, b->name)
					    : COMPARE(a->elf_vaddr, b->elf_vaddr);
}

void exported_add_functions(struct symbols *symbols, const struct binary *binary)
{
	g_autoptr(Elf) elf = elf_file_begin(binary->fd, ELF_C_READ);
	Elf_Data *table = elf_file_table(elf, ".dynsym"), *text = elf_file_table(elf, ".dynstr");
	GElf_Sym entry;

	if (!table || !text)
		return;

	const char *names =
		g_string_chunk_insert_len(symbols->names, text->d_buf, (gssize)text->d_size);

	for (int i = 0; gelf_getsym(table, i, &entry); i++) {
		if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF ||
		    !entry.st_size || entry.st_name >= text->d_size)
			continue;

		const struct symbol ends[] = { { entry.st_value, names + entry.st_name, true },
					       { entry.st_value + entry.st_size, "" } };

		g_array_append_vals(symbols->defined, ends, G_N_ELEMENTS(ends));
	}
	g_array_sort(symbols->defined, in_table_order);
}
