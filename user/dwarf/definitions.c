/* This goes through libdwfl, which applies the relocations of an object's debug info. */
#include "dwarf/definitions.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/read.h"
#include "dwarf/function.h"
#include "dwarf/index.h"

/* GCC's unit for the code that LTO generates. Each function there refers to its real unit. */
#define LTO_UNIT "<artificial>"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dwfl, dwfl_end)

struct collector {
	unit_filter *is_chosen;
	void *context;
	GHashTable *names;
	GHashTable *entries; /* the addresses at which the chosen functions' code starts */
	Dwarf_Addr bias;
	bool is_in_lto_unit;
};

static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			      const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static void add_name(const struct collector *collector, const char *name)
{
	if (name && !g_hash_table_contains(collector->names, name))
		g_hash_table_add(collector->names, g_strdup(name));
}

static bool comes_from_chosen_unit(const struct collector *collector, Dwarf_Die *die)
{
	Dwarf_Attribute reference;
	Dwarf_Die origin = *die, unit;

	for (int i = 0;
	     i < MAX_DWARF_DEPTH && dwarf_attr(&origin, DW_AT_abstract_origin, &reference) &&
	     dwarf_formref_die(&reference, &origin);
	     i++)
		continue;
	return dwarf_diecu(&origin, &unit, NULL, NULL) &&
	       collector->is_chosen(collector->context, dwarf_diename(&unit) ?: "");
}

static void add_function(const struct collector *collector, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	if (collector->is_in_lto_unit && !comes_from_chosen_unit(collector, die))
		return;
	add_name(collector, dwarf_function_declaration(die).name);
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		g_hash_table_add(collector->entries, GSIZE_TO_POINTER(start + collector->bias));
}

static void walk(const struct collector *collector, Dwarf_Die *parent, unsigned int depth)
{
	Dwarf_Die die;

	for (int status = depth < MAX_DWARF_DEPTH ? dwarf_child(parent, &die) : 1; !status;
	     status = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		if (tag == DW_TAG_subprogram)
			add_function(collector, &die);
		if (tag != DW_TAG_inlined_subroutine)
			walk(collector, &die, depth + 1);
	}
}

/* GCC's debug info lacks the mangled names of local functions, and any compiler's lacks aliases. */
static void add_symbols(const struct collector *collector, Dwfl_Module *module)
{
	for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr address;
		const char *name =
			dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);

		if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
		    symbol.st_shndx != SHN_UNDEF &&
		    g_hash_table_contains(collector->entries, GSIZE_TO_POINTER(address)))
			add_name(collector, name);
	}
}

bool definitions_collect(const char *path, unit_filter *is_chosen, void *context, GHashTable *names)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_debug_file,
						  .section_address = dwfl_offline_section_address };
	g_autoptr(Dwfl) session = dwfl_begin(&callbacks);
	g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL);
	struct collector collector = { is_chosen, context, names, entries };
	auto_fd int fd = open_regular_file(path);
	Dwfl_Module *module = fd < 0 ? NULL : dwfl_report_offline(session, path, path, fd);
	Dwarf_Die unit, split;

	if (!module)
		return false;
	fd = -1; /* The module has it now. */
	dwfl_report_end(session, NULL, NULL);

	Dwarf *dwarf = dwfl_module_getdwarf(module, &collector.bias);

	for (Dwarf_CU *at = NULL;
	     dwarf && !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, &split);) {
		Dwarf_Die *content = dwarf_tag(&split) == DW_TAG_compile_unit ? &split : &unit;
		const char *name = dwarf_diename(content) ?: "";

		collector.is_in_lto_unit = !strcmp(name, LTO_UNIT);
		if (collector.is_in_lto_unit || is_chosen(context, name))
			walk(&collector, content, 0);
	}
	add_symbols(&collector, module);
	return dwarf;
}
