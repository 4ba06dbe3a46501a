#include "profile/naming.h"

#include <string.h>

char *naming_stem(const char *name)
{
	return g_strndup(name, strcspn(name, "."));
}

/*
 * GCC gives no linkage name to C++ functions that are local to a file, lambdas among them, but
 * looks them up by their symbol.
 */
static const char *find_gcc_symbol(const struct symbols *symbols, const struct function *function)
{
	g_autofree char *own_stem = naming_stem(function->name);
	const char *name = function->name;

	for (const struct symbol *symbol = symbols_first_at(symbols, function_entry(function));
	     symbol; symbol = symbols_next_alias(symbols, symbol)) {
		g_autofree char *stem = naming_stem(symbol->name);

		if (!strcmp(stem, own_stem))
			return symbol->name;
		/*
		 * The last alias by name: a C1 or D1 symbol only stands for its C2 or D2. A clone
		 * for vectors is made after the profile is read.
		 */
		if (symbol->is_function && g_str_has_prefix(stem, "_Z") &&
		    !g_str_has_prefix(stem, "_ZGV"))
			name = symbol->name;
	}
	return name;
}

char *naming_for_gcc(const struct symbols *symbols, const struct function *function)
{
	return naming_stem(find_gcc_symbol(symbols, function));
}

char *naming_for_reader(const struct symbols *symbols, const struct function *function,
			struct compiler reader)
{
	if (reader.kind != COMPILER_GCC)
		return g_strdup(function->name);
	return naming_of_symbol(find_gcc_symbol(symbols, function), reader);
}

char *naming_in_gcc_file(const char *name, const char *file)
{
	return g_strdup_printf("%s.lto_priv.%u", name, g_str_hash(file));
}

bool naming_is_gcc_lambda(const char *name)
{
	return g_str_has_prefix(name, "operator()");
}

bool naming_is_gcc_part(const struct symbols *symbols, const struct function *function)
{
	const struct symbol *symbol = symbols_first_at(symbols, function_entry(function));

	return symbol && strstr(symbol->name, ".part.");
}

/* The length of the first `length` bytes of `name`, less a final `suffix` and its number. */
static size_t length_without(const char *name, size_t length, const char *suffix)
{
	const char *found = g_strrstr_len(name, (gssize)length, suffix);

	if (!found)
		return length;

	const char *number = found + strlen(suffix);

	return memchr(number, '.', name + length - number) ? length : (size_t)(found - name);
}

static size_t length_for_llvm(const char *symbol)
{
	return length_without(symbol, length_without(symbol, strlen(symbol), ".llvm."), ".part.");
}

/* Without the suffixes of the clones that GCC makes after it has read the profile. */
static size_t length_for_gcc(const char *symbol)
{
	static const char *const late[] = { ".isra",	 ".constprop",	".part",     ".cold",
					    ".lto_priv", ".localalias", ".simdclone" };
	const char *dot = strchrnul(symbol, '.');

	for (; *dot; dot = strchrnul(dot + 1, '.')) {
		size_t length = strchrnul(dot + 1, '.') - dot;

		for (size_t i = 0; i < G_N_ELEMENTS(late); i++) {
			if (length == strlen(late[i]) && !memcmp(dot, late[i], length))
				return dot - symbol;
		}
	}
	return dot - symbol;
}

char *naming_of_symbol(const char *symbol, struct compiler reader)
{
	if (reader.kind != COMPILER_GCC)
		return g_strndup(symbol, length_for_llvm(symbol));
	if (reader.major < FIRST_GCC_WITH_WHOLE_NAMES)
		return naming_stem(symbol);
	return g_strndup(symbol, length_for_gcc(symbol));
}

static bool llvm_symbol_names(const char *symbol, const char *function)
{
	size_t length = length_for_llvm(symbol);

	return length == strlen(function) && !memcmp(symbol, function, length);
}

bool naming_is_llvm_entry(const struct symbols *symbols, const struct dwarf_index *index,
			  const struct function *function, uint64_t elf_vaddr)
{
	if (elf_vaddr == function_entry(function)) {
		bool is_only_range = function->ranges->len == 1 &&
				     dwarf_index_named(index, function->name)->len == 1;

		if (is_only_range || !symbols->defined->len)
			return true;
	}
	for (const struct symbol *symbol = symbols_first_at(symbols, elf_vaddr); symbol;
	     symbol = symbols_next_alias(symbols, symbol)) {
		if (llvm_symbol_names(symbol->name, function->name))
			return true;
	}
	return false;
}

bool naming_is_ambiguous(const char *name)
{
	return g_str_has_prefix(name, "__cxx_global_var_init") ||
	       g_str_has_prefix(name, "__tls_init");
}
