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
char *naming_for_gcc(const struct symbols *symbols, const struct function *function)
{
	const char *name = function->name;

	for (const struct symbol *symbol = symbols_first_at(symbols, function_entry(function));
	     symbol; symbol = symbols_next_alias(symbols, symbol)) {
		g_autofree char *stem = naming_stem(symbol->name);

		if (!strcmp(stem, function->name))
			return g_steal_pointer(&stem);
		/* The last alias by name: a C1 or D1 symbol only stands for its C2 or D2. */
		if (symbol->is_function && g_str_has_prefix(stem, "_Z"))
			name = symbol->name;
	}
	return naming_stem(name);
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

static bool llvm_symbol_names(const char *symbol, const char *function)
{
	size_t length = length_without(symbol, strlen(symbol), ".llvm.");

	length = length_without(symbol, length, ".part.");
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
