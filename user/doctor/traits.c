#include "doctor/traits.h"

#include <string.h>

#include "binary/debug_link.h"
#include "binary/elf_file.h"

/* The start-up code of nearly every program is GCC's, so any other compiler counts for more. */
static struct compiler read_comments(Elf *elf)
{
	const Elf_Data *data = elf_getdata(elf_section_named(elf, ".comment"), NULL);
	struct compiler best = { COMPILER_UNKNOWN };

	if (elf_section_named(elf, ".go.buildinfo"))
		return (struct compiler){ COMPILER_GO };
	for (size_t at = 0; data && data->d_buf && at < MIN(data->d_size, 1 << 16);) {
		g_autofree char *comment =
			g_strndup((const char *)data->d_buf + at, MIN(data->d_size - at, 1 << 10));
		struct compiler named = compiler_parse(comment);

		if (named.kind > best.kind || (named.kind == best.kind && named.major > best.major))
			best = named;
		at += strlen(comment) + 1;
	}
	return best;
}

static void examine_symbols(struct traits *traits, const struct symbols *symbols)
{
	static const struct {
		const char *symbol;
		const char *flag;
	} instrumentations[] = {
		{ "__gcov_init", "-fprofile-generate or --coverage" },
		{ "__llvm_profile_write_file", "-fprofile-generate or -fprofile-instr-generate" },
		{ "asan.module_ctor", "-fsanitize=address" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(instrumentations); i++) {
		if (symbols_have(symbols, instrumentations[i].symbol))
			traits->instrumentation = instrumentations[i].flag;
	}
	traits->is_flow_sensitive = symbols_have(symbols, "__llvm_fs_discriminator__");
	array_for_each(const struct symbol, symbol, symbols->defined) {
		bool is_unique = strstr(symbol->name, UNIQUE_SUFFIX);

		traits->has_unique_names |= is_unique;
		traits->is_cxx |= !is_unique && g_str_has_prefix(symbol->name, "_Z");
	}
}

struct traits *traits_examine(const struct binary *binary, unsigned int threads)
{
	auto_ptr(debug_links) links = debug_links_read(binary_dwarf_fd(binary));
	auto_ptr(symbols) symbols = symbols_read(binary);
	auto_ptr(probes) probes = NULL;
	struct traits *traits = g_new0(struct traits, 1);
	g_autoptr(GError) error = NULL;
	g_autoptr(Elf) elf = elf_begin(binary->fd, ELF_C_READ, NULL);

	traits->compiler = read_comments(elf);
	traits->is_stripped = links->debug_name || !elf_section_named(elf, ".symtab");
	traits->has_dwarf = links->has_dwarf;
	examine_symbols(traits, symbols);
	if (!probes_read(binary, symbols, &probes, &error))
		traits->probe_damage = g_strdup(error->message);
	g_clear_error(&error);
	traits->has_probes = probes;
	traits->has_unique_names |= probes && probes->has_unique_names;
	if (!traits_examine_units(traits, binary, symbols, probes, threads, &error))
		traits->obstacle = g_strdup(error->message);
	return traits;
}

void traits_destroy(struct traits *traits)
{
	if (!traits)
		return;
	g_free(traits->obstacle);
	g_free(traits->undescribed_example);
	g_free(traits->unit_without_profiling_info);
	g_free(traits->unit_without_probes);
	g_free(traits->probe_damage);
	g_free(traits);
}
