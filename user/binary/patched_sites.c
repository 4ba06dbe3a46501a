/* The tables are those of the kernel's vmlinux.lds.h, and of each architecture's alternative.h. */
#include "binary/patched_sites.h"

#include <string.h>

#include "base/reader.h"
#include "binary/module.h"

#define MAX_TABLE_BYTES (64 << 20)

/* A site that is the one instruction at its address. */
#define ONE_INSTRUCTION 1
/* The check of kCFI, before an indirect call. */
#define CFI_CHECK_BYTES 14

/* Each entry of a table starts with the site's address. */
struct entry_form {
	uint8_t size;
	uint8_t length_at; /* the offset of a byte that gives the site's length; or 0 */
};

struct table_kind {
	const char *section;
	const char *symbols[2]; /* around it, where vmlinux has it within another section */
	struct entry_form forms[3];
	uint8_t length; /* of each site, where the entries do not say */
	bool is_passable;
	bool is_absolute; /* or else the address is relative to the entry, in 32 bits */
};

static const struct table_kind kinds[] = {
	/* The calls of ftrace are no-ops until a tracer is on. */
	{ "__mcount_loc",
	  { "__start_mcount_loc", "__stop_mcount_loc" },
	  { { 8 } },
	  ONE_INSTRUCTION,
	  true,
	  true },
	{ ".static_call_sites",
	  { "__start_static_call_sites", "__stop_static_call_sites" },
	  { { 8 } },
	  ONE_INSTRUCTION,
	  true },
	{ "__jump_table",
	  { "__start___jump_table", "__stop___jump_table" },
	  { { 16 } },
	  ONE_INSTRUCTION,
	  true },
	/* x86's since Linux 6.3; then its earlier ones, the first of which is also AArch64's. */
	{ ".altinstructions", { 0 }, { { 14, 12 }, { 12, 10 }, { 13, 10 } }, 0, true },
	/* Until Linux 6.7. */
	{ ".parainstructions", { 0 }, { { 16, 9 } }, 0, true, true },
	{ ".cfi_sites", { 0 }, { { 4 } }, CFI_CHECK_BYTES, true },
	/* These stay a call, a jump or a return, but get shorter or lead elsewhere. */
	{ ".retpoline_sites", { 0 }, { { 4 } }, ONE_INSTRUCTION },
	{ ".return_sites", { 0 }, { { 4 } }, ONE_INSTRUCTION },
};

struct table {
	const struct table_kind *kind;
	uint64_t elf_vaddr;
	struct reader bytes;
};

static uint64_t symbol_address(const struct symbols *symbols, const char *name)
{
	array_for_each(const struct symbol, symbol, symbols->defined) {
		if (!strcmp(symbol->name, name))
			return symbol->elf_vaddr;
	}
	return 0;
}

/* Empty unless one section holds all of it. */
static struct reader read_between(Elf *elf, uint64_t start, uint64_t end)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
		    start < header.sh_addr || start >= end || end - start > MAX_TABLE_BYTES ||
		    end - header.sh_addr > header.sh_size)
			continue;

		const Elf_Data *data = elf_getdata_rawchunk(
			elf, (int64_t)(header.sh_offset + (start - header.sh_addr)), end - start,
			ELF_T_BYTE);

		if (data)
			return (struct reader){ data->d_buf, data->d_size };
	}
	return (struct reader){ 0 };
}

static struct table find_table(Elf *elf, const struct symbols *symbols,
			       const struct table_kind *kind)
{
	Elf_Scn *section = elf_section_named(elf, kind->section);
	const Elf_Data *data = elf_file_table(elf, kind->section);
	struct table table = { kind };
	GElf_Shdr header;

	if (data && gelf_getshdr(section, &header)) {
		module_relocate(elf, section);
		table.elf_vaddr = header.sh_addr;
		table.bytes = (struct reader){ data->d_buf, data->d_size };
	} else if (kind->symbols[0]) {
		table.elf_vaddr = symbol_address(symbols, kind->symbols[0]);
		table.bytes = read_between(elf, table.elf_vaddr,
					   symbol_address(symbols, kind->symbols[1]));
	}
	return table;
}

/* Those that lie in the binary's code, if the table's entries have that form. */
static GArray *list_sites(const struct table *table, struct entry_form form, const GArray *segments)
{
	GArray *sites = spans_create();
	struct reader rest = table->bytes;
	uint64_t file_offset;

	for (uint64_t at = table->elf_vaddr; rest.left >= form.size; at += form.size) {
		struct reader entry = read_slice(&rest, form.size);
		uint8_t length = form.length_at ? entry.next[form.length_at] : table->kind->length;
		uint64_t start = table->kind->is_absolute
					 ? read_fixed(&entry, sizeof(uint64_t))
					 : at + (int32_t)read_fixed(&entry, sizeof(int32_t));

		if (segments_find_offset(segments, start, &file_offset))
			spans_append(sites, start, start + length, NULL);
	}
	return sites;
}

/* Nothing in a file says which form it has, but in a wrong one most entries lead nowhere. */
static void add_table(struct patched_sites *sites, const struct table *table,
		      const GArray *segments)
{
	g_autoptr(GArray) best = spans_create();
	size_t best_bytes = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(table->kind->forms); i++) {
		struct entry_form form = table->kind->forms[i];

		if (!form.size || table->bytes.left % form.size)
			continue;

		g_autoptr(GArray) listed = list_sites(table, form, segments);

		if ((size_t)listed->len * form.size > best_bytes) {
			best_bytes = (size_t)listed->len * form.size;
			g_array_unref(best);
			best = g_steal_pointer(&listed);
		}
	}
	g_array_append_vals(sites->all, best->data, best->len);
	if (table->kind->is_passable)
		g_array_append_vals(sites->passable, best->data, best->len);
}

struct patched_sites *patched_sites_read(const struct binary *binary, const struct symbols *symbols)
{
	if (!binary->kernel_path)
		return NULL;

	g_autoptr(Elf) elf = elf_file_begin(binary->fd, ELF_C_READ);
	struct patched_sites sites = { spans_create(), spans_create() };

	module_place(elf);
	for (size_t i = 0; elf && i < G_N_ELEMENTS(kinds); i++) {
		struct table table = find_table(elf, symbols, &kinds[i]);

		add_table(&sites, &table, binary->segments);
	}
	spans_make_disjoint(sites.all);
	spans_make_disjoint(sites.passable);
	return g_memdup2(&sites, sizeof(sites));
}

void patched_sites_destroy(struct patched_sites *sites)
{
	if (!sites)
		return;
	g_array_unref(sites->all);
	g_array_unref(sites->passable);
	g_free(sites);
}

/* FineIBT has indirect calls enter there, and so does the tracking of call depth direct ones. */
bool patched_sites_is_preamble(const struct symbol *symbol)
{
	return g_str_has_prefix(symbol->name, "__pfx_") || g_str_has_prefix(symbol->name, "__cfi_");
}
