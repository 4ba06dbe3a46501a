/* Builds rename, copy and archive objects. So an object is known by the source that it names. */
#include "toolchain/strays.h"

#include <string.h>

#include "base/read.h"
#include "base/text.h"
#include "binary/elf_file.h"
#include "toolchain/pattern.h"

/* Libraries that were installed are not the build's to compile. */
#define INSTALLED "^/(usr/(local/)?lib|lib|opt/|nix/)|/lib(64)?/[^/]*\\.a$"

struct search {
	struct strays *strays;
	GHashTable *seen; /* a set of the base names of sources */
	const struct ledger *ledger;
};

/* NULL unless it was compiled from C or C++. */
static const char *source_of(Elf *object)
{
	Elf_Data *symbols = elf_file_table(object, ".symtab");
	const Elf_Data *names = elf_file_table(object, ".strtab");
	GElf_Sym symbol;

	if (!names || !elf_section_named(object, ".comment") ||
	    ((const char *)names->d_buf)[names->d_size - 1] || !gelf_getsym(symbols, 1, &symbol) ||
	    GELF_ST_TYPE(symbol.st_info) != STT_FILE || symbol.st_name >= names->d_size)
		return NULL;

	const char *name = basename((const char *)names->d_buf + symbol.st_name);

	return MATCHES("\\.(c|cc|cxx|cpp|C)$", name) ? name : NULL;
}

static bool is_stray(const struct search *search, Elf *object)
{
	const char *source = source_of(object);

	return source && !g_hash_table_contains(search->seen, source) &&
	       !g_hash_table_contains(search->ledger->left_alone, source);
}

static void add_stale(struct strays *strays, const char *path)
{
	strays->stale++;
	if (!strays->stale_files->len ||
	    strcmp(path, strays->stale_files->pdata[strays->stale_files->len - 1]) != 0)
		g_ptr_array_add(strays->stale_files, g_strdup(path));
}

/* An archive's members have no times, so those that we did not see are taken for old. */
static void search_archive(const struct search *search, const char *path, int fd, Elf *archive)
{
	bool is_new = ledger_finds_new(search->ledger, path);

	if (!is_new && MATCHES(INSTALLED, path))
		return;
	for (Elf_Cmd command = ELF_C_READ; command != ELF_C_NULL;) {
		g_autoptr(Elf) member = elf_begin(fd, command, archive);

		if (member && elf_kind(member) == ELF_K_ELF &&
		    (is_new ? is_stray(search, member) : !!source_of(member)))
			add_stale(search->strays, path);
		command = elf_next(member);
	}
}

static void search_input(void *path, void *unused, void *context)
{
	const struct search *search = context;
	bool is_known = g_hash_table_contains(search->ledger->outputs, path);
	auto_fd int fd = is_known ? -1 : open_regular_file(path);
	g_autoptr(Elf) elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);

	if (elf_kind(elf) == ELF_K_AR)
		search_archive(search, path, fd, elf);
	else if (!elf || MATCHES(INSTALLED, path))
		return;
	else if (!ledger_finds_new(search->ledger, path) &&
		 (elf_kind(elf) != ELF_K_ELF || source_of(elf)))
		add_stale(search->strays, path);
	else if (!search->strays->escaped && is_stray(search, elf))
		search->strays->escaped = g_strdup(path);
}

void strays_find(const struct ledger *ledger, struct strays *strays)
{
	g_autoptr(GHashTable) seen = string_set_create();
	struct search search = { strays, seen, ledger };

	*strays = (struct strays){ .stale_files = owning_list_create() };
	elf_version(EV_CURRENT);
	array_for_each(const struct compiled_unit, unit, ledger->units)
		g_hash_table_add(seen, g_path_get_basename(unit->source.path));
	g_hash_table_foreach(ledger->link_inputs, search_input, &search);
	g_ptr_array_sort(strays->stale_files, strings_compare);
}

void strays_deinit(struct strays *strays)
{
	g_ptr_array_unref(strays->stale_files);
	g_free(strays->escaped);
}
