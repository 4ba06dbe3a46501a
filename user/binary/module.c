/* The layout is that of __layout_sections(), in the kernel's kernel/module/main.c. */
#include "binary/module.h"

#include <string.h>
#include <sys/stat.h>

#include "binary/kernel.h"

/* DWARF takes the address 0 for code that was discarded. */
#define MODULE_ADDRESS 0x100000
/* Of each symbol that the kernel or another module provides. */
#define FOREIGN_ADDRESS 0x1000

#define MAX_CODE_BYTES (128 << 20)
#define MAX_PADDING_BYTES (64 << 10)
#define MAX_RELOCATION_BYTES (1 << 30)

bool module_recognize(Elf *elf)
{
	GElf_Ehdr header;
	size_t names;

	if (!gelf_getehdr(elf, &header) || header.e_type != ET_REL ||
	    header.e_machine != EM_X86_64 || elf_getshdrstrndx(elf, &names) < 0)
		return false;
	/* In a debug file the section is there, but without contents. */
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr found;

		if (gelf_getshdr(section, &found) &&
		    !g_strcmp0(elf_strptr(elf, names, found.sh_name), ".gnu.linkonce.this_module"))
			return true;
	}
	return false;
}

static const char *section_name(Elf *elf, const GElf_Shdr *header)
{
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	return elf_strptr(elf, names, header->sh_name) ?: "";
}

/* The value of `key`, which ends in "=", or NULL. The caller frees it. */
static char *read_modinfo(Elf *elf, const char *key)
{
	const Elf_Data *info = elf_file_table(elf, ".modinfo");

	for (size_t at = 0; info && at < info->d_size;) {
		g_autofree char *entry =
			g_strndup((const char *)info->d_buf + at,
				  strnlen((const char *)info->d_buf + at, info->d_size - at));

		if (g_str_has_prefix(entry, key))
			return g_strdup(entry + strlen(key));
		at += strlen(entry) + 1;
	}
	return NULL;
}

/* A kernel that never unloads modules frees their exit code along with their init code. */
static bool keeps_exit_code(Elf *elf)
{
	g_autofree char *options = read_modinfo(elf, "vermagic=");

	return !options || strstr(options, " mod_unload");
}

static bool is_lasting_code(Elf *elf, const GElf_Shdr *header, bool keeps_exit)
{
	const char *name = section_name(elf, header);

	return header->sh_flags & SHF_EXECINSTR && !g_str_has_prefix(name, ".init") &&
	       (keeps_exit || !g_str_has_prefix(name, ".exit"));
}

/* Places the lasting code, or all else, from `offset` on. Returns the offset after it. */
static uint64_t place_sections(Elf *elf, bool lasting_code, uint64_t offset)
{
	bool keeps_exit = keeps_exit_code(elf);
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
		    is_lasting_code(elf, &header, keeps_exit) != lasting_code)
			continue;

		/* Bounded, so that the sum cannot wrap. */
		uint64_t alignment = CLAMP(header.sh_addralign, 1, UINT32_MAX);

		offset = (offset + alignment - 1) / alignment * alignment;
		header.sh_addr = MODULE_ADDRESS + offset;
		offset += MIN(header.sh_size, UINT32_MAX);
		gelf_update_shdr(section, &header);
	}
	return offset;
}

static void place_symbols(Elf *elf)
{
	Elf_Data *table = elf_file_table(elf, ".symtab");
	GElf_Shdr header;
	GElf_Sym symbol;

	for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
		if (symbol.st_shndx == SHN_UNDEF)
			symbol.st_value = FOREIGN_ADDRESS;
		else if (gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &header) &&
			 header.sh_flags & SHF_ALLOC)
			symbol.st_value += header.sh_addr;
		/* A section's own symbol has no name, and must not pass for a function's. */
		if (GELF_ST_TYPE(symbol.st_info) == STT_SECTION)
			symbol.st_shndx = SHN_ABS;
		gelf_update_sym(table, i, &symbol);
	}
}

uint64_t module_place(Elf *elf)
{
	if (!module_recognize(elf))
		return 0;

	uint64_t code_size = place_sections(elf, true, 0);

	place_sections(elf, false, code_size);
	place_symbols(elf);
	return code_size;
}

/* The kinds are those that the kernel's own loader knows. */
static void apply(const GElf_Rela *relocation, uint64_t symbol, uint64_t section_address,
		  Elf_Data *target)
{
	uint64_t value = symbol + (uint64_t)relocation->r_addend;
	size_t size = sizeof(uint32_t);

	switch (GELF_R_TYPE(relocation->r_info)) {
	case R_X86_64_64:
		size = sizeof(uint64_t);
		break;
	case R_X86_64_32:
	case R_X86_64_32S:
		break;
	case R_X86_64_PC64:
		size = sizeof(uint64_t);
		value -= section_address + relocation->r_offset;
		break;
	case R_X86_64_PC32:
	case R_X86_64_PLT32:
		value -= section_address + relocation->r_offset;
		break;
	default:
		return;
	}
	value = GUINT64_TO_LE(value);
	if (size <= target->d_size && relocation->r_offset <= target->d_size - size)
		memcpy((char *)target->d_buf + relocation->r_offset, &value, size);
}

typedef bool section_test(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, const void *context);

static void relocate(Elf *elf, section_test *is_wanted, const void *context)
{
	Elf_Data *symbols = module_recognize(elf) ? elf_file_table(elf, ".symtab") : NULL;
	GElf_Shdr list_header, header;

	for (Elf_Scn *list = NULL; symbols && (list = elf_nextscn(elf, list));) {
		if (!gelf_getshdr(list, &list_header) || list_header.sh_type != SHT_RELA ||
		    list_header.sh_size > MAX_RELOCATION_BYTES)
			continue;

		Elf_Scn *section = elf_getscn(elf, list_header.sh_info);

		if (!gelf_getshdr(section, &header) || !is_wanted(elf, section, &header, context) ||
		    (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0))
			continue;

		Elf_Data *target = elf_getdata(section, NULL), *entries = elf_getdata(list, NULL);
		GElf_Rela entry;
		GElf_Sym symbol;

		for (int i = 0; target && target->d_buf && gelf_getrela(entries, i, &entry); i++) {
			if (gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol))
				apply(&entry, symbol.st_value, header.sh_addr, target);
		}
	}
}

static bool is_that_one(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, const void *wanted)
{
	return section == wanted && !(header->sh_flags & SHF_COMPRESSED);
}

void module_relocate(Elf *elf, Elf_Scn *section)
{
	relocate(elf, is_that_one, section);
}

static bool is_dwarf(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, const void *unused)
{
	return g_str_has_prefix(section_name(elf, header), ".debug_");
}

void module_relocate_dwarf(Elf *elf)
{
	relocate(elf, is_dwarf, NULL);
}

static bool is_within(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, const void *code_size)
{
	uint64_t size = *(const uint64_t *)code_size, offset = header->sh_addr - MODULE_ADDRESS;

	return header->sh_type == SHT_PROGBITS &&
	       (header->sh_flags & (SHF_ALLOC | SHF_COMPRESSED)) == SHF_ALLOC && offset < size &&
	       header->sh_size <= size - offset;
}

/* NULL for a debug file, which has the sections but not their contents. */
static GBytes *link_code(Elf *elf, uint64_t size)
{
	g_autofree uint8_t *code = g_malloc0(size);
	bool has_code = false;
	GElf_Shdr header;

	relocate(elf, is_within, &size);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !is_within(elf, section, &header, &size))
			continue;

		const Elf_Data *data = elf_getdata(section, NULL);

		if (!data || !data->d_buf || data->d_size != header.sh_size)
			continue;
		memcpy(code + (header.sh_addr - MODULE_ADDRESS), data->d_buf, data->d_size);
		has_code = true;
	}
	return has_code ? g_bytes_new_take(g_steal_pointer(&code), size) : NULL;
}

int module_adopt(struct binary *binary, Elf *elf)
{
	g_autofree char *name = read_modinfo(elf, "name=");
	const struct segment segment = { 0, MODULE_ADDRESS, module_place(elf) };
	struct stat status;

	/* Sections that overlap, or a huge alignment, could make a small file claim much code. */
	if (fstat(binary->fd, &status) < 0 ||
	    segment.size > MIN(MAX_CODE_BYTES, (uint64_t)status.st_size + MAX_PADDING_BYTES))
		return -ENOEXEC;
	binary->kernel_path = kernel_module_path(name ?: binary->path);
	binary->linked_code = link_code(elf, segment.size);
	if (binary->linked_code)
		g_array_append_val(binary->segments, segment);
	return 0;
}
