#include "correction/runtime.h"

#include <gelf.h>
#include <string.h>

#include "binary/elf_file.h"

#define LONGEST_NAME 64

static enum returning classify(const char *name)
{
	static const char *const again[] = { "setjmp", "_setjmp", "__sigsetjmp", NULL };
	/* Beside those that throw: the ones that compilers put before the code that catches. */
	static const char *const never[] = { "longjmp",
					     "_longjmp",
					     "siglongjmp",
					     "__longjmp_chk",
					     "__longjmp",
					     "____longjmp_chk",
					     "__cxa_throw",
					     "__cxa_rethrow",
					     "_Unwind_Resume",
					     "_Unwind_RaiseException",
					     "_ZSt9terminatev",
					     "__stack_chk_fail",
					     "__assert_fail",
					     "abort",
					     "exit",
					     NULL };

	/* The mangled ones are such as std::__throw_length_error(). */
	if (g_strv_contains(never, name) ||
	    (g_str_has_prefix(name, "_ZSt") && strstr(name, "__throw_")))
		return RETURNS_NEVER;
	return g_strv_contains(again, name) ? RETURNS_AGAIN : RETURNS_ONCE;
}

struct table {
	Elf_Data *symbols;
	Elf_Data *names;
};

static enum returning read_symbol(const struct table *table, size_t index, GElf_Sym *symbol)
{
	if (!table->names || !gelf_getsym(table->symbols, (int)index, symbol) ||
	    symbol->st_name >= table->names->d_size)
		return RETURNS_ONCE;

	const char *name = (const char *)table->names->d_buf + symbol->st_name;

	return memchr(name, 0, MIN(table->names->d_size - symbol->st_name, LONGEST_NAME))
		       ? classify(name)
		       : RETURNS_ONCE;
}

static void add(GHashTable *functions, uint64_t elf_vaddr, enum returning returning)
{
	if (elf_vaddr && returning != RETURNS_ONCE)
		g_hash_table_insert(functions, GSIZE_TO_POINTER(elf_vaddr),
				    GINT_TO_POINTER(returning));
}

static void add_defined(const struct table *table, GHashTable *functions)
{
	GElf_Sym symbol;

	for (size_t i = 0; table->symbols && i < table->symbols->d_size / sizeof(symbol); i++) {
		enum returning returning = read_symbol(table, i, &symbol);

		if (returning != RETURNS_ONCE)
			add(functions, symbol.st_value, returning);
	}
}

static void add_slots(const struct table *table, Elf_Data *relocations, GHashTable *functions)
{
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
		add(functions, relocation.r_offset,
		    read_symbol(table, GELF_R_SYM(relocation.r_info), &symbol));
}

static void add_symbol_table(int fd, GHashTable *functions)
{
	g_autoptr(Elf) elf = elf_file_begin(fd, ELF_C_READ);

	add_defined(
		&(struct table){ elf_file_table(elf, ".symtab"), elf_file_table(elf, ".strtab") },
		functions);
}

GHashTable *runtime_find_functions(const struct binary *binary)
{
	g_autoptr(Elf) elf = elf_file_begin(binary->fd, ELF_C_READ);
	const struct table dynamic = { elf_file_table(elf, ".dynsym"),
				       elf_file_table(elf, ".dynstr") };
	GHashTable *functions = g_hash_table_new(NULL, NULL);

	add_symbol_table(binary->fd, functions);
	if (binary->debug.fd >= 0)
		add_symbol_table(binary->debug.fd, functions);
	add_defined(&dynamic, functions);
	add_slots(&dynamic, elf_file_table(elf, ".rela.plt"), functions);
	add_slots(&dynamic, elf_file_table(elf, ".rela.dyn"), functions);
	return functions;
}
