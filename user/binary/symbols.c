#include "binary/symbols.h"

#include <gelf.h>
#include <string.h>

#include "binary/module.h"

void symbols_destroy(struct symbols *symbols)
{
	if (!symbols)
		return;
	g_array_unref(symbols->defined);
	g_array_unref(symbols->section_starts);
	g_array_unref(symbols->data);
	g_string_chunk_free(symbols->names);
	g_free(symbols);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return COMPARE(a->elf_vaddr, b->elf_vaddr) ?: strcmp(a->name, b->name);
}

/* $x or $d, perhaps with a suffix: see "ELF for the Arm 64-bit Architecture". */
static bool is_mapping_symbol(const char *name)
{
	return name[0] == '$' && (name[1] == 'x' || name[1] == 'd') && (!name[2] || name[2] == '.');
}

/* As lld, GNU ld, mold and Go's linker name them. */
static bool is_veneer(const char *name)
{
	return (g_str_has_prefix(name, "__AArch64") && strstr(name, "Thunk_")) ||
	       (g_str_has_prefix(name, "__") && g_str_has_suffix(name, "_veneer")) ||
	       strstr(name, "$thunk") || strstr(name, "+0-tramp");
}

/* Data among code lasts until the next mark. At one address, $x is sorted last, and so wins. */
static void find_data(struct symbols *symbols, GArray *marks)
{
	g_array_sort(marks, compare_symbols);
	for (unsigned int i = 0; i + 1 < marks->len; i++) {
		const struct symbol *mark = &g_array_index(marks, struct symbol, i);

		if (mark->name[1] == 'd' && mark->elf_vaddr < mark[1].elf_vaddr)
			spans_append(symbols->data, mark->elf_vaddr, mark[1].elf_vaddr, NULL);
	}
}

/* Linkers leave code of their own, such as the PLT, unmarked. So a section's end ends its data. */
static void add_mark(GArray *marks, Elf *elf, size_t section, struct symbol mark)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_getscn(elf, section), &header) || !(header.sh_flags & SHF_EXECINSTR))
		return;
	g_array_append_val(marks, mark);
	if (mark.name[1] == 'd')
		g_array_append_vals(marks,
				    &(struct symbol){ header.sh_addr + header.sh_size, "$x" }, 1);
}

static void read_table(struct symbols *symbols, const struct arch *arch, Elf *elf, Elf_Scn *table,
		       size_t names_section)
{
	g_autoptr(GArray) marks = array_create(struct symbol);
	Elf_Data *entries = elf_getdata(table, NULL);
	Elf_Data *strings = elf_getdata(elf_getscn(elf, names_section), NULL);
	GElf_Sym entry;

	if (!entries || !strings || !strings->d_buf)
		return;

	/* One terminated copy of all names: copying each would let overlapping ones multiply. */
	const char *names =
		g_string_chunk_insert_len(symbols->names, strings->d_buf, (gssize)strings->d_size);

	for (int i = 0; gelf_getsym(entries, i, &entry); i++) {
		if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS ||
		    GELF_ST_TYPE(entry.st_info) == STT_TLS || entry.st_name >= strings->d_size)
			continue;

		struct symbol symbol = { entry.st_value, names + entry.st_name,
					 GELF_ST_TYPE(entry.st_info) == STT_FUNC };

		symbol.is_veneer =
			symbol.is_function && arch && arch->has_veneers && is_veneer(symbol.name);
		symbol.is_function &= !symbol.is_veneer;
		if (arch && arch->has_mapping_symbols && is_mapping_symbol(symbol.name))
			add_mark(marks, elf, entry.st_shndx, symbol);
		else
			g_array_append_val(symbols->defined, symbol);
	}
	find_data(symbols, marks);
	g_array_sort(symbols->defined, compare_symbols);
}

static bool is_hollow(int fd, Elf_Scn *section)
{
	GElf_Shdr header;

	return gelf_getshdr(section, &header) &&
	       file_range_is_hollow(fd, header.sh_offset, header.sh_size);
}

static bool is_from_folding_linker(Elf *elf)
{
	const Elf_Data *comments = elf_file_table(elf, ".comment");

	return elf_section_named(elf, ".note.gnu.gold-version") ||
	       (comments && (memmem(comments->d_buf, comments->d_size, "LLD ", 4) ||
			     memmem(comments->d_buf, comments->d_size, "mold ", 5)));
}

static void read_file(struct symbols *symbols, const struct arch *arch, int fd)
{
	g_autoptr(Elf) elf = elf_file_begin(fd, ELF_C_READ);
	bool table_seen = symbols->defined->len;

	module_place(elf);
	symbols->may_be_folded |= elf && is_from_folding_linker(elf);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header))
			continue;
		if (header.sh_flags & SHF_EXECINSTR)
			g_array_append_val(symbols->section_starts, header.sh_addr);
		if (header.sh_type == SHT_SYMTAB && !table_seen) {
			if (!is_hollow(fd, section) &&
			    !is_hollow(fd, elf_getscn(elf, header.sh_link)))
				read_table(symbols, arch, elf, section, header.sh_link);
			table_seen = true;
		}
	}
}

struct symbols *symbols_read(const struct binary *binary)
{
	struct symbols *symbols = g_new0(struct symbols, 1);

	symbols->defined = array_create(struct symbol);
	symbols->section_starts = array_create(uint64_t);
	symbols->data = spans_create();
	symbols->names = g_string_chunk_new(1);
	/* The debug file's table comes first: strip may have left only a part in the binary. */
	if (binary->debug.fd >= 0)
		read_file(symbols, binary->arch, binary->debug.fd);
	read_file(symbols, binary->arch, binary->fd);
	/* Kbuild never folds, and gives many functions several names. */
	symbols->may_be_folded &= !binary->kernel_path;
	return symbols;
}

void symbols_add_exported(struct symbols *symbols, const struct binary *binary)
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
	g_array_sort(symbols->defined, compare_symbols);
}

static const struct symbol *symbol_if_at(const struct symbols *symbols, size_t index,
					 uint64_t elf_vaddr)
{
	if (index >= symbols->defined->len)
		return NULL;

	const struct symbol *symbol = &g_array_index(symbols->defined, struct symbol, index);

	return symbol->elf_vaddr == elf_vaddr ? symbol : NULL;
}

const struct symbol *symbols_first_at(const struct symbols *symbols, uint64_t elf_vaddr)
{
	return symbol_if_at(symbols, address_lower_bound(symbols->defined, elf_vaddr), elf_vaddr);
}

const struct symbol *symbols_next_alias(const struct symbols *symbols, const struct symbol *symbol)
{
	size_t index = symbol - &g_array_index(symbols->defined, struct symbol, 0);

	return symbol_if_at(symbols, index + 1, symbol->elf_vaddr);
}

struct span symbols_around(const struct symbols *symbols, uint64_t elf_vaddr)
{
	const struct symbol *all = (const void *)symbols->defined->data;
	unsigned int count = array_count_up_to(symbols->defined, 0, elf_vaddr);

	return (struct span){ count ? all[count - 1].elf_vaddr : 0,
			      count < symbols->defined->len ? all[count].elf_vaddr : UINT64_MAX };
}

bool symbols_have(const struct symbols *symbols, const char *name)
{
	array_for_each(const struct symbol, symbol, symbols->defined) {
		if (!strcmp(symbol->name, name))
			return true;
	}
	return false;
}
